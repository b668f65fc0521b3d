#include "decoder/instruction.h"

enum {
    CONDITION_ALWAYS = 0xe,
    CONDITION_NONE = 0xf,
    REGISTER_SP = 13,
    REGISTER_LR = 14
};

static bool is_data_processing_into_pc(uint32_t word)
{
    return encoding_is(word, 0x0c00f000, 0x0000f000) &&
           !encoding_is(word, 0x01800000, 0x01000000) && // compares, MSR, hints, MOVW and MOVT
           !encoding_is(word, 0x02000090, 0x00000090);   // multiplies and extra loads
}

static enum exit_kind indirect_kind(uint32_t word)
{
    enum exit_kind load = bit_field(word, 19, 16) == REGISTER_SP ? EXIT_RETURN : EXIT_INDIRECT_JUMP;
    if (encoding_is(word, 0x0ff000f0, 0x01200030)) // BLX
        return EXIT_INDIRECT_CALL;
    if (encoding_is(word, 0x0ff000f0, 0x01200010) || // BX
        encoding_is(word, 0x0ff000f0, 0x01200020) || // BXJ
        encoding_is(word, 0x0ff0fff0, 0x01a0f000))   // MOV PC, Rm
        return bit_field(word, 3, 0) == REGISTER_LR ? EXIT_RETURN : EXIT_INDIRECT_JUMP;
    if (encoding_is(word, 0x0ff000ff, 0x0160006e)) // ERET
        return EXIT_EXCEPTION_RETURN;
    if (encoding_is(word, 0x0e108000, 0x08108000)) // LDM with PC; with ^ it restores the CPSR
        return bit_is_set(word, 22) ? EXIT_EXCEPTION_RETURN : load;
    if (encoding_is(word, 0x0e50f000, 0x0410f000) || // LDR PC, immediate
        encoding_is(word, 0x0e50f010, 0x0610f000))   // LDR PC, register
        return load;
    if (is_data_processing_into_pc(word)) // with S it restores the CPSR
        return bit_is_set(word, 20) ? EXIT_EXCEPTION_RETURN : EXIT_INDIRECT_JUMP;
    return EXIT_PLAIN;
}

static struct instruction classify_unconditional(uint32_t word, uint64_t target)
{
    if (encoding_is(word, 0xfe000000, 0xfa000000)) // BLX, whose bit 24 picks the halfword
        return (struct instruction){.kind = EXIT_CALL,
                                    .target_isa = ISA_T32,
                                    .target = target | bit_field(word, 24, 24) << 1};
    if (encoding_is(word, 0xfe500000, 0xf8100000)) // RFE
        return (struct instruction){.kind = EXIT_EXCEPTION_RETURN};
    bool is_isb = encoding_is(word, 0xfff000f0, 0xf5700060);
    return (struct instruction){.kind = is_isb ? EXIT_WAYPOINT : EXIT_PLAIN};
}

struct instruction a32_classify(uint32_t word, uint64_t address, bool waits_are_waypoints)
{
    uint32_t condition = word >> 28;
    uint64_t target = (uint32_t)(address + 8 + 4 * sign_extend(bit_field(word, 23, 0), 24));
    if (condition == CONDITION_NONE)
        return classify_unconditional(word, target);

    struct instruction instruction = {.is_conditional = condition != CONDITION_ALWAYS};
    if (encoding_is(word, 0x0e000000, 0x0a000000)) { // B, BL
        instruction.kind = bit_is_set(word, 24) ? EXIT_CALL : EXIT_JUMP;
        instruction.target_isa = ISA_A32;
        instruction.target = target;
    } else if (encoding_is(word, 0x0fff0fff, 0x0e070f95) || // ISB through CP15
               (waits_are_waypoints && encoding_is(word, 0x0ffffffe, 0x0320f002))) {
        instruction.kind = EXIT_WAYPOINT;
    } else {
        instruction.kind = indirect_kind(word);
    }
    return instruction;
}
