#include "test-data/generator/a64_assembler.h"

#include <string.h>

enum {
    INSTRUCTION_SIZE = 4
};

static const struct a64_mnemonic mnemonics[] = {
    {"nop", 0xd503201f, 0, 0},       //
    {"add", 0x91000400, 0, 0},       // x0, x0, #1
    {"ldr", 0xf9400020, 0, 0},       // x0, [x1]
    {"svc", 0xd4000001, 0, 0},       // #0
    {"isb", 0xd5033fdf, 0, 0},       //
    {"dsb", 0xd5033f9f, 0, 0},       // sy
    {"wfi", 0xd503207f, 0, 0},       //
    {"br", 0xd61f0200, 0, 0},        // x16
    {"blr", 0xd63f0100, 0, 0},       // x8
    {"ret", 0xd65f03c0, 0, 0},       //
    {"retaa", 0xd65f0bff, 0, 0},     //
    {"eret", 0xd69f03e0, 0, 0},      //
    {"tstart", 0xd5233060, 0, 0},    // x0
    {"tcommit", 0xd503307f, 0, 0},   //
    {"texit", 0xd6ff03e0, 0, 0},     //
    {"retaasppc", 0x5500001f, 0, 0}, // with itself as the label
    {"b", 0x14000000, 26, 0},        //
    {"bl", 0x94000000, 26, 0},       //
    {"b.eq", 0x54000000, 19, 5},     //
    {"b.ne", 0x54000001, 19, 5},     //
    {"b.ge", 0x5400000a, 19, 5},     //
    {"b.lt", 0x5400000b, 19, 5},     //
    {"cbz", 0xb4000000, 19, 5},      // x0
    {"cbnz", 0xb5000000, 19, 5},     // x0
    {"tbz", 0x36000000, 14, 5},      // w0, #0
    {"tbnz", 0x37000000, 14, 5},     // w0, #0
    {"cbgt", 0x74010000, 9, 5},      // w0, w1
};

const struct a64_mnemonic *a64_find(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(mnemonics); i++) {
        if (strcmp(mnemonics[i].name, name) == 0)
            return &mnemonics[i];
    }
    return NULL;
}

bool a64_encode(const struct a64_mnemonic *mnemonic, int64_t offset, uint32_t *opcode)
{
    *opcode = mnemonic->opcode;
    if (!mnemonic->offset_bits)
        return true;
    int64_t words = offset / INSTRUCTION_SIZE;
    int64_t reach = INT64_C(1) << (mnemonic->offset_bits - 1);
    *opcode |= bit_field((uint64_t)words, mnemonic->offset_bits - 1, 0) << mnemonic->offset_shift;
    return offset % INSTRUCTION_SIZE == 0 && words >= -reach && words < reach;
}
