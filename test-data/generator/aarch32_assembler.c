#include "test-data/generator/aarch32_assembler.h"

#include <string.h>

static const struct aarch32_mnemonic a32_mnemonics[] = {
    {"nop", 0xe320f000, TARGET_NONE},       //
    {"add", 0xe2800001, TARGET_NONE},       // r0, r0, #1
    {"ldr", 0xe5910000, TARGET_NONE},       // r0, [r1]
    {"svc", 0xef000000, TARGET_NONE},       // #0
    {"isb", 0xf57ff06f, TARGET_NONE},       //
    {"br", 0xe12fff10, TARGET_NONE},        // bx r0
    {"blr", 0xe12fff33, TARGET_NONE},       // blx r3
    {"ret", 0xe12fff1e, TARGET_NONE},       // bx lr
    {"pop", 0xe8bd8010, TARGET_NONE},       // {r4, pc}
    {"pop.eq", 0x08bd8010, TARGET_NONE},    //
    {"eret", 0xe1b0f00e, TARGET_NONE},      // movs pc, lr
    {"b", 0xea000000, TARGET_A32},          //
    {"bl", 0xeb000000, TARGET_A32},         //
    {"b.eq", 0x0a000000, TARGET_A32},       //
    {"b.ne", 0x1a000000, TARGET_A32},       //
    {"blx", 0xfa000000, TARGET_A32_TO_T32}, //
};

static const struct aarch32_mnemonic t32_mnemonics[] = {
    {"nop", 0xbf00, TARGET_NONE},             //
    {"add", 0x3001, TARGET_NONE},             // r0, #1
    {"add.w", 0xf1000001, TARGET_NONE},       // r0, r0, #1
    {"ldr", 0x6808, TARGET_NONE},             // r0, [r1]
    {"svc", 0xdf00, TARGET_NONE},             // #0
    {"isb", 0xf3bf8f6f, TARGET_NONE},         //
    {"it", 0xbf08, TARGET_NONE},              // eq
    {"itt", 0xbf04, TARGET_NONE},             // eq
    {"br", 0x4700, TARGET_NONE},              // bx r0
    {"blr", 0x4798, TARGET_NONE},             // blx r3
    {"ret", 0x4770, TARGET_NONE},             // bx lr
    {"pop", 0xbd10, TARGET_NONE},             // {r4, pc}
    {"tbb", 0xe8dff000, TARGET_NONE},         // [pc, r0]
    {"b", 0xe000, TARGET_T32_NARROW},         //
    {"b.eq", 0xd000, TARGET_T32_CONDITIONAL}, //
    {"b.ne", 0xd100, TARGET_T32_CONDITIONAL}, //
    {"cbz", 0xb100, TARGET_T32_COMPARE},      // r0
    {"b.w", 0xf0009000, TARGET_T32_WIDE},     //
    {"bl", 0xf000d000, TARGET_T32_WIDE},      //
    {"blx", 0xf000c000, TARGET_T32_TO_A32},   //
    {"le", 0xf00fc001, TARGET_LOOP_END},      // lr
    {"wls", 0xf040c001, TARGET_LOOP_EXIT},    // lr, r0
};

/** What each kind of target can reach, in bytes from the value that the PC reads as. */
static const struct reach {
    int64_t least;
    int64_t most;
    int64_t alignment;
} reaches[] = {
    [TARGET_A32] = {-0x2000000, 0x1fffffc, 4},
    [TARGET_A32_TO_T32] = {-0x2000000, 0x1fffffe, 2},
    [TARGET_T32_CONDITIONAL] = {-0x100, 0xfe, 2},
    [TARGET_T32_NARROW] = {-0x800, 0x7fe, 2},
    [TARGET_T32_COMPARE] = {0, 0x7e, 2},
    [TARGET_T32_WIDE] = {-0x1000000, 0xfffffe, 2},
    [TARGET_T32_TO_A32] = {-0x1000000, 0xfffffc, 4},
    [TARGET_LOOP_END] = {-0xffe, 0, 2},
    [TARGET_LOOP_EXIT] = {0, 0xffe, 2},
};

const struct aarch32_mnemonic *aarch32_find(const char *name, bool is_t32)
{
    const struct aarch32_mnemonic *mnemonics = is_t32 ? t32_mnemonics : a32_mnemonics;
    size_t count = is_t32 ? ARRAY_SIZE(t32_mnemonics) : ARRAY_SIZE(a32_mnemonics);
    for (size_t i = 0; i < count; i++) {
        if (strcmp(mnemonics[i].name, name) == 0)
            return &mnemonics[i];
    }
    return NULL;
}

static uint64_t pc_at(enum aarch32_target kind, uint64_t address)
{
    if (kind == TARGET_A32 || kind == TARGET_A32_TO_T32)
        return address + 8;
    return kind == TARGET_T32_TO_A32 ? (address + 4) & ~UINT64_C(3) : address + 4;
}

static uint32_t wide_offset_bits(uint64_t offset)
{
    uint32_t sign = bit_field(offset, 24, 24);
    uint32_t j1 = bit_field(offset, 23, 23) == sign;
    uint32_t j2 = bit_field(offset, 22, 22) == sign;
    return sign << 26 | bit_field(offset, 21, 12) << 16 | j1 << 13 | j2 << 11 |
           bit_field(offset, 11, 1);
}

static uint32_t loop_distance_bits(uint64_t distance)
{
    return bit_field(distance, 1, 1) << 11 | bit_field(distance, 11, 2) << 1;
}

static uint32_t offset_bits(enum aarch32_target kind, uint64_t offset)
{
    switch (kind) {
    case TARGET_A32:
    case TARGET_A32_TO_T32:
        return bit_field(offset, 1, 1) << 24 | bit_field(offset, 25, 2);
    case TARGET_T32_CONDITIONAL:
        return bit_field(offset, 8, 1);
    case TARGET_T32_NARROW:
        return bit_field(offset, 11, 1);
    case TARGET_T32_COMPARE:
        return bit_field(offset, 6, 6) << 9 | bit_field(offset, 5, 1) << 3;
    case TARGET_LOOP_END:
        return loop_distance_bits(-offset);
    case TARGET_LOOP_EXIT:
        return loop_distance_bits(offset);
    default:
        return wide_offset_bits(offset);
    }
}

bool aarch32_encode(const struct aarch32_mnemonic *mnemonic, uint64_t address, uint64_t target,
                    uint32_t *opcode)
{
    *opcode = mnemonic->opcode;
    if (mnemonic->target == TARGET_NONE)
        return true;
    int64_t offset = (int64_t)(target - pc_at(mnemonic->target, address));
    *opcode |= offset_bits(mnemonic->target, (uint64_t)offset);
    const struct reach *reach = &reaches[mnemonic->target];
    return offset >= reach->least && offset <= reach->most && offset % reach->alignment == 0;
}
