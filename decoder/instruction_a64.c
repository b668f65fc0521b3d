#include "decoder/instruction.h"

/** A direct branch whose signed word offset is word[@high:@low]. */
static struct instruction direct(enum exit_kind kind, bool is_conditional, uint32_t word,
                                 uint64_t address, unsigned high, unsigned low)
{
    return (struct instruction){
        .kind = kind,
        .is_conditional = is_conditional,
        .target_isa = ISA_A64,
        .target = address + 4 * sign_extend(bit_field(word, high, low), high - low + 1),
    };
}

/** CB, CBB and CBH, of FEAT_CMPBR. */
static bool is_compare_and_branch(uint32_t word)
{
    uint32_t form = bit_field(word, 15, 14);
    switch (word >> 24) {
    case 0x74:
        return form != 1;
    case 0xf4:
        return form == 0;
    case 0x75:
    case 0xf5:
        return !bit_is_set(word, 14);
    default:
        return false;
    }
}

/** Each of these includes its forms with pointer authentication. */
static enum exit_kind register_branch_kind(uint32_t word)
{
    switch (bit_field(word, 24, 21)) {
    case 0x0: // BR
    case 0x8:
        return EXIT_INDIRECT_JUMP;
    case 0x1: // BLR
    case 0x9:
        return EXIT_INDIRECT_CALL;
    case 0x2: // RET
        return EXIT_RETURN;
    case 0x4: // ERET
    case 0x7: // TEXIT
        return EXIT_EXCEPTION_RETURN;
    default:
        return EXIT_PLAIN;
    }
}

static bool is_waypoint(uint32_t word, bool waits_are_waypoints)
{
    bool is_wait = encoding_is(word, 0xffffffdf, 0xd503205f) || // WFE, WFI
                   encoding_is(word, 0xffffffc0, 0xd5031000);   // WFET, WFIT
    return encoding_is(word, 0xfffff0ff, 0xd50330df) ||         // ISB
           encoding_is(word, 0xffffffe0, 0xd5233060) ||         // TSTART
           (is_wait && waits_are_waypoints);
}

struct instruction a64_classify(uint32_t word, uint64_t address, bool waits_are_waypoints)
{
    if (!encoding_is(word, 0x1c000000, 0x14000000)) // outside the branch and system group
        return (struct instruction){.kind = EXIT_PLAIN};
    if (encoding_is(word, 0x7c000000, 0x14000000)) // B, BL
        return direct(bit_is_set(word, 31) ? EXIT_CALL : EXIT_JUMP, false, word, address, 25, 0);
    if (encoding_is(word, 0xff000000, 0x54000000) || // B.cond, BC.cond
        encoding_is(word, 0x7e000000, 0x34000000))   // CBZ, CBNZ
        return direct(EXIT_JUMP, true, word, address, 23, 5);
    if (encoding_is(word, 0x7e000000, 0x36000000)) // TBZ, TBNZ
        return direct(EXIT_JUMP, true, word, address, 18, 5);
    if (is_compare_and_branch(word))
        return direct(EXIT_JUMP, true, word, address, 13, 5);
    if (encoding_is(word, 0xfe1f0000, 0xd61f0000))
        return (struct instruction){.kind = register_branch_kind(word)};
    if (encoding_is(word, 0xffc0001f, 0x5500001f)) // RETAASPPC, RETABSPPC
        return (struct instruction){.kind = EXIT_RETURN};
    return (struct instruction){.kind = is_waypoint(word, waits_are_waypoints) ? EXIT_WAYPOINT
                                                                               : EXIT_PLAIN};
}
