#include "analysis/code/disassembly.h"

#include "analysis/code/newer_a64.h"
#include "base/cursor.h"

#include <capstone.h>
#include <inttypes.h>

/** Those of one instruction set are tried in turn. */
static const struct {
    enum isa isa;
    cs_arch architecture;
    unsigned mode;
} dialects[] = {
    {ISA_A64, CS_ARCH_ARM64, CS_MODE_ARM},
    {ISA_A32, CS_ARCH_ARM, CS_MODE_ARM | CS_MODE_V8},
    {ISA_A32, CS_ARCH_ARM, CS_MODE_ARM},
    {ISA_T32, CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_V8},
    {ISA_T32, CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_MCLASS},
};

struct disassembler {
    csh handles[ARRAY_SIZE(dialects)];
    struct image_instruction last_it;
    uint64_t it_block_end; // an offset
};

bool image_instruction_read(struct image_instruction *place)
{
    const struct segment *segment = image_segment_at(place->image, place->offset);
    uint64_t left = segment ? segment->offset + segment->size - place->offset : 0;
    if (left < 2)
        return false;
    place->bytes = segment->bytes + (place->offset - segment->offset);
    place->size = (uint8_t)instruction_size(place->isa, place->bytes);
    return place->size <= left;
}

uint32_t image_instruction_word(const struct image_instruction *place)
{
    if (place->size == 2)
        return load_u16(place->bytes);
    if (place->isa == ISA_T32)
        return (uint32_t)load_u16(place->bytes) << 16 | load_u16(place->bytes + 2);
    return load_u32(place->bytes);
}

struct instruction image_instruction_classify(const struct image_instruction *place)
{
    uint32_t word = image_instruction_word(place);
    if (place->isa == ISA_A64)
        return a64_classify(word, place->address, false);
    return place->isa == ISA_A32 ? a32_classify(word, place->address, false)
                                 : t32_classify(word, place->address, false);
}

struct error *disassembler_new(struct disassembler **out)
{
    struct disassembler *disassembler = calloc(1, sizeof(*disassembler));
    TRY_ALLOC(disassembler);
    for (size_t i = 0; i < ARRAY_SIZE(dialects); i++) {
        cs_err result =
            cs_open(dialects[i].architecture, (cs_mode)dialects[i].mode, &disassembler->handles[i]);
        if (result != CS_ERR_OK) {
            disassembler_free(disassembler);
            return error_new(ERROR_UNSUPPORTED,
                             "capstone cannot disassemble Arm code (%s); install a build of it "
                             "that has ARM and ARM64",
                             cs_strerror(result));
        }
    }
    *out = disassembler;
    return NULL;
}

void disassembler_free(struct disassembler *disassembler)
{
    for (size_t i = 0; disassembler && i < ARRAY_SIZE(dialects); i++) {
        if (disassembler->handles[i])
            cs_close(&disassembler->handles[i]);
    }
    free(disassembler);
}

static void remember_it_block(struct disassembler *disassembler, struct image_instruction place,
                              unsigned length)
{
    disassembler->last_it = place;
    place.offset += place.size;
    for (; length > 0 && image_instruction_read(&place); length--)
        place.offset += place.size;
    disassembler->it_block_end = place.offset;
}

/** How many bytes before @place capstone must begin, to know its condition. */
static size_t lead_in(const struct disassembler *disassembler,
                      const struct image_instruction *place)
{
    const struct image_instruction *it = &disassembler->last_it;
    bool is_in_block =
        place->isa == ISA_T32 && place->image == it->image && place->offset > it->offset &&
        place->offset < disassembler->it_block_end &&
        image_segment_at(it->image, it->offset) == image_segment_at(it->image, place->offset);
    return is_in_block ? (size_t)(place->offset - it->offset) : 0;
}

static bool ask_capstone(csh handle, const struct image_instruction *place, size_t lead, char *text)
{
    cs_insn *decoded = NULL;
    size_t count = cs_disasm(handle, place->bytes - lead, lead + place->size, place->address - lead,
                             0, &decoded);
    if (count == 0)
        return false;
    const cs_insn *last = &decoded[count - 1];
    bool is_known = last->address == place->address && last->size == place->size;
    if (is_known)
        snprintf(text, INSTRUCTION_TEXT_SIZE, "%s%s%s", last->mnemonic, *last->op_str ? " " : "",
                 last->op_str);
    cs_free(decoded, count);
    return is_known;
}

static bool name_instruction(struct disassembler *disassembler,
                             const struct image_instruction *place, char *text)
{
    if (place->isa == ISA_A64 &&
        newer_a64_name(image_instruction_word(place), text, INSTRUCTION_TEXT_SIZE))
        return true;
    size_t lead = lead_in(disassembler, place);
    for (size_t i = 0; i < ARRAY_SIZE(dialects); i++) {
        csh handle = disassembler->handles[i];
        if (dialects[i].isa == place->isa && ask_capstone(handle, place, lead, text))
            return place->isa != ISA_A64 ||
                   !newer_a64_is_misread(image_instruction_word(place), text);
    }
    return false;
}

/** A direct branch's last operand is its target, which @text may lack. */
static void name_target(const struct image_instruction *place, uint64_t target, char *text)
{
    char *operand = strrchr(text, '#');
    size_t length = operand ? (size_t)(operand - text) : strlen(text);
    char *at = text + length;
    size_t room = INSTRUCTION_TEXT_SIZE - length;
    const char *blank = operand ? "" : " ";

    uint64_t offset = place->offset + (target - place->address);
    const struct symbol *symbol = symbol_table_find(image_symbols(place->image), offset, NULL);
    if (offset && offset == image_code(place->image)->unknown_target)
        snprintf(at, room, "%s[unknown]", blank);
    else if (!symbol)
        snprintf(at, room, "%s0x%" PRIx64, blank, target);
    else if (offset == symbol->start)
        snprintf(at, room, "%s0x%" PRIx64 " <%.400s>", blank, target, symbol->name);
    else
        snprintf(at, room, "%s0x%" PRIx64 " <%.400s+0x%" PRIx64 ">", blank, target, symbol->name,
                 offset - symbol->start);
}

const char *disassembler_text(struct disassembler *disassembler,
                              const struct image_instruction *place,
                              char text[INSTRUCTION_TEXT_SIZE])
{
    struct instruction flow = image_instruction_classify(place);
    if (!name_instruction(disassembler, place, text))
        snprintf(text, INSTRUCTION_TEXT_SIZE, ".inst 0x%0*" PRIx32, 2 * place->size,
                 image_instruction_word(place));
    else if (exit_is_branch(flow.kind) && !exit_is_indirect(flow.kind))
        name_target(place, flow.target, text);
    if (flow.it_length)
        remember_it_block(disassembler, *place, flow.it_length);
    return text;
}
