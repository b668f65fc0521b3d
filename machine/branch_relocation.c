#include "machine/branch_relocation.h"

#include "base/cursor.h"

static const struct field_shape {
    unsigned bits;
    unsigned lowest_bit;
    int unit;     // in bytes
    int pc_ahead; // what the PC reads as, from the instruction's own address
} shapes[FIELD_UNSUPPORTED] = {
    [FIELD_A64_26] = {26, 0, 4, 0}, [FIELD_A64_19] = {19, 5, 4, 0}, [FIELD_A64_14] = {14, 5, 4, 0},
    [FIELD_A32_24] = {24, 0, 4, 8}, [FIELD_T32_24] = {24, 0, 2, 4},
};

enum branch_field branch_field_of(uint16_t machine, uint32_t relocation_type)
{
    static const struct {
        uint16_t machine;
        uint16_t type;
        enum branch_field field;
    } rows[] = {
        {EM_AARCH64, R_AARCH64_CALL26, FIELD_A64_26},
        {EM_AARCH64, R_AARCH64_JUMP26, FIELD_A64_26},
        {EM_AARCH64, R_AARCH64_CONDBR19, FIELD_A64_19},
        {EM_AARCH64, R_AARCH64_TSTBR14, FIELD_A64_14},
        {EM_ARM, R_ARM_PC24, FIELD_A32_24},
        {EM_ARM, R_ARM_CALL, FIELD_A32_24},
        {EM_ARM, R_ARM_JUMP24, FIELD_A32_24},
        {EM_ARM, R_ARM_THM_PC22, FIELD_T32_24}, // today's R_ARM_THM_CALL
        {EM_ARM, R_ARM_THM_JUMP24, FIELD_T32_24},
        {EM_ARM, R_ARM_THM_JUMP19, FIELD_UNSUPPORTED},
    };
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        if (rows[i].machine == machine && rows[i].type == relocation_type)
            return rows[i].field;
    }
    return FIELD_NONE;
}

// With its first halfword low, a T32 branch has S in bit 10, imm10 in 9-0, J1 in 29, J2 in 27 and
// imm11 in 26-16. Its field is S:I1:I2:imm10:imm11, where each I is its J equal to S.

static uint32_t t32_field_of(uint32_t word)
{
    uint32_t sign = bit_field(word, 10, 10);
    uint32_t i1 = bit_field(word, 29, 29) == sign;
    uint32_t i2 = bit_field(word, 27, 27) == sign;
    return sign << 23 | i1 << 22 | i2 << 21 | bit_field(word, 9, 0) << 11 | bit_field(word, 26, 16);
}

static uint32_t t32_with_field(uint32_t word, uint32_t field)
{
    uint32_t sign = bit_field(field, 23, 23);
    uint32_t j1 = bit_field(field, 22, 22) == sign;
    uint32_t j2 = bit_field(field, 21, 21) == sign;
    return (word & 0xd000f800) | sign << 10 | bit_field(field, 20, 11) | j1 << 29 | j2 << 27 |
           bit_field(field, 10, 0) << 16;
}

int64_t branch_addend(enum branch_field field, const struct relocation *relocation,
                      const uint8_t *code)
{
    if (field != FIELD_A32_24 && field != FIELD_T32_24)
        return relocation->addend;
    uint32_t word = load_u32(code);
    int64_t units = field == FIELD_T32_24 ? t32_field_of(word) : bit_field(word, 23, 0);
    units -= bit_is_set((uint64_t)units, 23) ? INT64_C(1) << 24 : 0;
    return units * shapes[field].unit + shapes[field].pc_ahead;
}

bool branch_changes_isa(enum branch_field field, uint64_t function)
{
    bool is_t32 = function & 1;
    return is_t32 != (field == FIELD_T32_24);
}

bool branch_aim(enum branch_field field, uint8_t *code, int64_t distance)
{
    if (field == FIELD_UNSUPPORTED)
        return false;
    const struct field_shape *shape = &shapes[field];
    int64_t reach = INT64_C(1) << (shape->bits - 1);
    int64_t units = distance / shape->unit - shape->pc_ahead / shape->unit;
    if (distance % shape->unit || units < -reach || units >= reach)
        return false;

    uint32_t mask = (UINT32_C(1) << shape->bits) - 1;
    uint32_t value = (uint32_t)units & mask;
    uint32_t word = load_u32(code);
    word = htole32(field == FIELD_T32_24
                       ? t32_with_field(word, value)
                       : (word & ~(mask << shape->lowest_bit)) | value << shape->lowest_bit);
    memcpy(code, &word, sizeof(word));
    return true;
}
