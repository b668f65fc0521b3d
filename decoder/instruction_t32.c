#include "decoder/instruction.h"

enum {
    CONDITION_ALWAYS = 0xe,
    REGISTER_SP = 13,
    REGISTER_LR = 14
};

/** @offset counts from the PC, which reads as the instruction's address plus 4. */
static struct instruction direct(enum exit_kind kind, bool is_conditional, uint64_t address,
                                 uint64_t offset)
{
    return (struct instruction){
        .kind = kind,
        .is_conditional = is_conditional,
        .target_isa = ISA_T32,
        .target = (uint32_t)(address + 4 + offset),
    };
}

static enum exit_kind narrow_indirect_kind(uint32_t half)
{
    if (encoding_is(half, 0xff80, 0x4780)) // BLX, BLXNS
        return EXIT_INDIRECT_CALL;
    if (encoding_is(half, 0xff80, 0x4700) || encoding_is(half, 0xff87, 0x4687)) // BX; MOV PC
        return bit_field(half, 6, 3) == REGISTER_LR ? EXIT_RETURN : EXIT_INDIRECT_JUMP;
    if (encoding_is(half, 0xff87, 0x4487)) // ADD PC
        return EXIT_INDIRECT_JUMP;
    return encoding_is(half, 0xff00, 0xbd00) ? EXIT_RETURN : EXIT_PLAIN; // POP with PC
}

static struct instruction classify_narrow(uint32_t half, uint64_t address, bool waits_are_waypoints)
{
    if (encoding_is(half, 0xf000, 0xd000) && bit_field(half, 11, 8) < CONDITION_ALWAYS) // B.cond
        return direct(EXIT_JUMP, true, address, 2 * sign_extend(bit_field(half, 7, 0), 8));
    if (encoding_is(half, 0xf800, 0xe000)) // B
        return direct(EXIT_JUMP, false, address, 2 * sign_extend(bit_field(half, 10, 0), 11));
    if (encoding_is(half, 0xf500, 0xb100)) // CBZ, CBNZ
        return direct(EXIT_JUMP, true, address,
                      bit_field(half, 9, 9) << 6 | bit_field(half, 7, 3) << 1);
    if (encoding_is(half, 0xff00, 0xbf00) && bit_field(half, 3, 0)) // IT
        return (struct instruction){.it_length = (uint8_t)(4 - __builtin_ctz(half))};
    if (waits_are_waypoints && encoding_is(half, 0xffef, 0xbf20)) // WFE, WFI
        return (struct instruction){.kind = EXIT_WAYPOINT};
    return (struct instruction){.kind = narrow_indirect_kind(half)};
}

static uint64_t conditional_offset(uint32_t word)
{
    return sign_extend(bit_field(word, 26, 26) << 20 | bit_field(word, 11, 11) << 19 |
                           bit_field(word, 13, 13) << 18 | bit_field(word, 21, 16) << 12 |
                           bit_field(word, 10, 0) << 1,
                       21);
}

static uint64_t long_offset(uint32_t word)
{
    uint32_t sign = bit_field(word, 26, 26);
    uint32_t i1 = bit_field(word, 13, 13) == sign;
    uint32_t i2 = bit_field(word, 11, 11) == sign;
    return sign_extend(sign << 24 | i1 << 23 | i2 << 22 | bit_field(word, 25, 16) << 12 |
                           bit_field(word, 10, 0) << 1,
                       25);
}

/** The low-overhead loops of Armv8.1-M. */
static struct instruction classify_loop(uint32_t word, uint64_t address)
{
    uint64_t distance = bit_field(word, 10, 1) << 2 | bit_field(word, 11, 11) << 1;
    if (encoding_is(word, 0xffcff001, 0xf00fc001) && bit_field(word, 21, 20) != 3) // LE, LETP
        return direct(EXIT_JUMP, true, address, -distance);
    if (encoding_is(word, 0xfff0f001, 0xf040c001) || // WLS
        encoding_is(word, 0xffc0f001, 0xf000c001))   // WLSTP
        return direct(EXIT_JUMP, true, address, distance);
    return (struct instruction){.kind = EXIT_PLAIN};
}

static enum exit_kind wide_indirect_kind(uint32_t word)
{
    if (encoding_is(word, 0xfff0d000, 0xf3d08000) || // SUBS PC, LR and ERET
        encoding_is(word, 0xffd00000, 0xe8100000) ||
        encoding_is(word, 0xffd00000, 0xe9900000)) // RFE
        return EXIT_EXCEPTION_RETURN;
    if (encoding_is(word, 0xfff0d000, 0xf3c08000) || // BXJ
        encoding_is(word, 0xfff0ffe0, 0xe8d0f000))   // TBB, TBH
        return EXIT_INDIRECT_JUMP;
    if (encoding_is(word, 0xff70f000, 0xf850f000) || // LDR PC
        encoding_is(word, 0xfe508000, 0xe8108000)) { // LDM with PC
        uint32_t base = bit_field(word, 19, 16);
        if (base == 15 && word >> 28 == 0xe) // CLRM of Armv8.1-M, where bit 15 means the APSR
            return EXIT_PLAIN;
        return base == REGISTER_SP ? EXIT_RETURN : EXIT_INDIRECT_JUMP;
    }
    return EXIT_PLAIN;
}

static struct instruction classify_wide(uint32_t word, uint64_t address, bool waits_are_waypoints)
{
    if (encoding_is(word, 0xf800d000, 0xf0008000) && bit_field(word, 25, 22) < CONDITION_ALWAYS)
        return direct(EXIT_JUMP, true, address, conditional_offset(word));
    if (encoding_is(word, 0xf8009000, 0xf0009000)) // B, BL
        return direct(bit_is_set(word, 14) ? EXIT_CALL : EXIT_JUMP, false, address,
                      long_offset(word));
    if (encoding_is(word, 0xf800d001, 0xf000c000)) { // BLX
        struct instruction call =
            direct(EXIT_CALL, false, address & ~UINT64_C(3), long_offset(word));
        call.target_isa = ISA_A32;
        return call;
    }
    if (encoding_is(word, 0xf800d001, 0xf000c001))
        return classify_loop(word, address);
    if (encoding_is(word, 0xfff0d0f0, 0xf3b08060) || // ISB
        encoding_is(word, 0xffff0fff, 0xee070f95) || // ISB through CP15
        (waits_are_waypoints && encoding_is(word, 0xfffffffe, 0xf3af8002)))
        return (struct instruction){.kind = EXIT_WAYPOINT};
    return (struct instruction){.kind = wide_indirect_kind(word)};
}

struct instruction t32_classify(uint32_t word, uint64_t address, bool waits_are_waypoints)
{
    return word >> 16 ? classify_wide(word, address, waits_are_waypoints)
                      : classify_narrow(word, address, waits_are_waypoints);
}
