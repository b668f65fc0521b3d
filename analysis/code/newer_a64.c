#include "analysis/code/newer_a64.h"

#include "decoder/instruction.h"

#include <stdio.h>
#include <string.h>

enum operands {
    NO_OPERAND,
    TARGET_REGISTER,
    TARGET_AND_MODIFIER
};

static const struct {
    uint32_t opcode;
    enum operands operands;
    const char *name;
} encodings[] = {
    {0xd50320df, NO_OPERAND, "dgh"},
    {0xd50320ff, NO_OPERAND, "xpaclri"},
    {0xd503211f, NO_OPERAND, "pacia1716"},
    {0xd503215f, NO_OPERAND, "pacib1716"},
    {0xd503219f, NO_OPERAND, "autia1716"},
    {0xd50321df, NO_OPERAND, "autib1716"},
    {0xd503221f, NO_OPERAND, "esb"},
    {0xd503223f, NO_OPERAND, "psb csync"},
    {0xd503225f, NO_OPERAND, "tsb csync"},
    {0xd503229f, NO_OPERAND, "csdb"},
    {0xd503231f, NO_OPERAND, "paciaz"},
    {0xd503233f, NO_OPERAND, "paciasp"},
    {0xd503235f, NO_OPERAND, "pacibz"},
    {0xd503237f, NO_OPERAND, "pacibsp"},
    {0xd503239f, NO_OPERAND, "autiaz"},
    {0xd50323bf, NO_OPERAND, "autiasp"},
    {0xd50323df, NO_OPERAND, "autibz"},
    {0xd50323ff, NO_OPERAND, "autibsp"},
    {0xd503241f, NO_OPERAND, "bti"},
    {0xd503245f, NO_OPERAND, "bti c"},
    {0xd503249f, NO_OPERAND, "bti j"},
    {0xd50324df, NO_OPERAND, "bti jc"},
    {0xd503309f, NO_OPERAND, "ssbb"},
    {0xd503349f, NO_OPERAND, "pssbb"},
    {0xd50330ff, NO_OPERAND, "sb"},
    {0xd65f0bff, NO_OPERAND, "retaa"},
    {0xd65f0fff, NO_OPERAND, "retab"},
    {0xd69f0bff, NO_OPERAND, "eretaa"},
    {0xd69f0fff, NO_OPERAND, "eretab"},
    {0xd61f081f, TARGET_REGISTER, "braaz"},
    {0xd61f0c1f, TARGET_REGISTER, "brabz"},
    {0xd63f081f, TARGET_REGISTER, "blraaz"},
    {0xd63f0c1f, TARGET_REGISTER, "blrabz"},
    {0xd71f0800, TARGET_AND_MODIFIER, "braa"},
    {0xd71f0c00, TARGET_AND_MODIFIER, "brab"},
    {0xd73f0800, TARGET_AND_MODIFIER, "blraa"},
    {0xd73f0c00, TARGET_AND_MODIFIER, "blrab"},
};

/** Register 31 has a name of its own, which depends on the operand. */
static void append_register(char *text, size_t size, const char *before, uint32_t number,
                            const char *name_of_31)
{
    size_t length = strlen(text);
    if (number == 31)
        snprintf(text + length, size - length, "%s%s", before, name_of_31);
    else
        snprintf(text + length, size - length, "%sx%u", before, number);
}

bool newer_a64_name(uint32_t word, char *text, size_t size)
{
    static const char *const conditions[] = {"eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc",
                                             "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"};
    static const uint32_t masks[] = {[NO_OPERAND] = 0xffffffff,
                                     [TARGET_REGISTER] = 0xfffffc1f,
                                     [TARGET_AND_MODIFIER] = 0xfffffc00};
    if (encoding_is(word, 0xff000010, 0x54000010)) {
        snprintf(text, size, "bc.%s", conditions[bit_field(word, 3, 0)]);
        return true;
    }
    for (size_t i = 0; i < ARRAY_SIZE(encodings); i++) {
        enum operands operands = encodings[i].operands;
        if (!encoding_is(word, masks[operands], encodings[i].opcode))
            continue;
        snprintf(text, size, "%s", encodings[i].name);
        if (operands != NO_OPERAND)
            append_register(text, size, " ", bit_field(word, 9, 5), "xzr");
        if (operands == TARGET_AND_MODIFIER)
            append_register(text, size, ", ", bit_field(word, 4, 0), "sp");
        return true;
    }
    return false;
}

bool newer_a64_is_misread(uint32_t word, const char *text)
{
    // No system register has an op0 of 0: that space holds WFET, TSTART, CFINV and their like.
    // Capstone makes up a name for one, such as s3_3_c1_c0_0.
    bool names_register = encoding_is(word, 0xffd80000, 0xd5000000) && strstr(text, "_c");
    return names_register || strncmp(text, "hint ", strlen("hint ")) == 0;
}
