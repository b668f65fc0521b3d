#include "machine/plt.h"

#include "base/cursor.h"
#include "base/table.h"
#include "machine/elf_symbols.h"

#define SUFFIX "@plt"
#define A64_BTI_C UINT32_C(0xd503245f)
#define A64_BR_X17 UINT32_C(0xd61f0220)
#define T32_BX_PC UINT16_C(0x4778)

enum {
    WORD = 4,
    LONGEST_STUB_WORDS = 5,
    A32_PC_AHEAD = 8,
    PAGE_SHIFT = 12,
};

struct stub {
    uint64_t start;
    uint64_t end;
    uint64_t slot;
};

/** adrp x16; ldr x17, [x16, #N]; add x16; perhaps an autia1716; br x17. Perhaps a bti before. */
static bool read_a64_stub(struct cursor code, uint64_t address, uint32_t before, struct stub *stub)
{
    uint32_t adrp = cursor_u32(&code);
    uint32_t ldr = cursor_u32(&code);
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return false;
    uint64_t pages = bit_field(adrp, 23, 5) << 2 | bit_field(adrp, 30, 29);
    pages -= bit_is_set(pages, 20) ? UINT64_C(1) << 21 : 0;
    stub->slot = ((address >> PAGE_SHIFT) + pages) << PAGE_SHIFT;
    stub->slot += bit_field(ldr, 21, 10) * sizeof(uint64_t);
    stub->start = before == A64_BTI_C ? address - WORD : address;
    for (uint64_t words = 3; words <= LONGEST_STUB_WORDS; words++) {
        stub->end = address + words * WORD;
        if (cursor_u32(&code) == A64_BR_X17)
            return true;
    }
    return false;
}

static uint32_t a32_immediate(uint32_t word)
{
    uint64_t value = bit_field(word, 7, 0);
    return (uint32_t)((value << 32 | value) >> 2 * bit_field(word, 11, 8));
}

/** add ip, pc, #N; any number of add ip, ip, #N; ldr pc, [ip, #N]!. Perhaps a bx pc before. */
static bool read_a32_stub(struct cursor code, uint64_t address, uint32_t before, struct stub *stub)
{
    uint32_t word = cursor_u32(&code);
    if (word >> 12 != 0xe28fc)
        return false;
    uint32_t slot = (uint32_t)address + A32_PC_AHEAD;
    stub->end = address + WORD;
    do {
        slot += a32_immediate(word);
        word = cursor_u32(&code);
        stub->end += WORD;
    } while (word >> 12 == 0xe28cc);
    stub->slot = slot + bit_field(word, 11, 0);
    stub->start = (uint16_t)before == T32_BX_PC ? address - WORD : address;
    return word >> 12 == 0xe5bcf;
}

static bool name_slots(const struct elf_file *file, struct table *names_by_slot)
{
    GElf_Shdr header;
    Elf_Scn *section =
        elf_file_section(file, file->machine == EM_ARM ? ".rel.plt" : ".rela.plt", &header);
    struct relocation_reader reader = relocation_reader_for(file, section);
    for (struct relocation relocation; relocation_reader_next(&reader, &relocation);) {
        if (*relocation.name &&
            !table_put(names_by_slot, relocation.offset, 0, (void *)relocation.name))
            return false;
    }
    return true;
}

static bool add_stub(const struct stub *stub, const char *name, const segment_list *segments,
                     struct arena *storage, symbol_table *symbols)
{
    char *whole = arena_alloc(storage, strlen(name) + sizeof(SUFFIX));
    if (!whole)
        return false;
    stpcpy(stpcpy(whole, name), SUFFIX);
    struct symbol symbol = {.linkage_name = whole, .binding = BINDING_GLOBAL, .is_sized = true};
    if (!segments_offset_of(segments, stub->start, &symbol.start))
        return true;
    symbol.end = symbol.start + (stub->end - stub->start);
    return VEC_PUSH(symbols, symbol);
}

bool plt_add_symbols(const struct elf_file *file, const segment_list *segments,
                     struct arena *storage, symbol_table *symbols)
{
    GElf_Shdr plt;
    const uint8_t *bytes =
        elf_file_section(file, ".plt", &plt) ? elf_file_section_bytes(file, &plt) : NULL;
    if (!bytes || !elf_file_is_arm(file))
        return true;

    struct table names_by_slot = {0};
    bool is_sound = name_slots(file, &names_by_slot);
    struct cursor code = cursor_over(bytes, (size_t)plt.sh_size);
    for (uint32_t before = 0; is_sound && code.left; before = cursor_u32(&code)) {
        uint64_t address = plt.sh_addr + (plt.sh_size - code.left);
        struct stub stub;
        bool is_stub = file->machine == EM_ARM ? read_a32_stub(code, address, before, &stub)
                                               : read_a64_stub(code, address, before, &stub);
        const char *name = is_stub ? table_get(&names_by_slot, stub.slot, 0) : NULL;
        if (name)
            is_sound = add_stub(&stub, name, segments, storage, symbols);
    }
    table_free(&names_by_slot);
    return is_sound;
}
