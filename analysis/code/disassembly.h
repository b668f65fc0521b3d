// The text of A64, A32 and T32 instructions, by capstone. For one thread at a time.
//
// Capstone 4 knows only Armv8.0. The hints and branches of later versions are named here, and
// whatever else it does not know, or takes for something else, is ".inst 0x...".
#pragma once

#include "decoder/instruction.h"
#include "machine/image.h"

enum {
    INSTRUCTION_TEXT_SIZE = 512 // a longer name of a target is cut
};

/** One instruction of an image. */
struct image_instruction {
    struct image *image;
    uint64_t offset;
    uint64_t address; // what to call it, and to count its targets from
    enum isa isa;
    uint8_t size;
    const uint8_t *bytes;
};

/** Fills in `size` and `bytes`. False if the image does not hold the whole instruction. */
bool image_instruction_read(struct image_instruction *place);

/** The opcode, as the manuals write it: a wide T32 one has its first halfword on top. */
uint32_t image_instruction_word(const struct image_instruction *place);

/** What it does to the flow of control, leaving aside any IT instruction before it. */
struct instruction image_instruction_classify(const struct image_instruction *place);

struct disassembler;

MUST_CHECK struct error *disassembler_new(struct disassembler **out);
void disassembler_free(struct disassembler *disassembler);
DEFINE_AUTO(disassembler_free, disassembler)

/**
 * Writes, say, "bl 0x4005d0 <parse+0x10>", with the name unescaped, and returns @text. A T32
 * instruction shows the condition of its IT block if the IT was the last to be written.
 */
const char *disassembler_text(struct disassembler *disassembler,
                              const struct image_instruction *place,
                              char text[INSTRUCTION_TEXT_SIZE]);
