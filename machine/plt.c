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

/** Of the aliases of an indirect function, the one with the fewest underscores before it. */
static bool name_resolvers(const struct elf_file *file, struct table *names_by_resolver)
{
    struct symbol_reader reader = symbol_reader_for(file);
    uint64_t resolver = 0;
    for (const char *name; (name = symbol_reader_next_ifunc(&reader, &resolver));) {
        const char *other = table_get(names_by_resolver, resolver, 0);
        if ((!other || strspn(name, "_") < strspn(other, "_")) &&
            !table_put(names_by_resolver, resolver, 0, (void *)name))
            return false;
    }
    return true;
}

/** What a 32-bit file has in a slot before it is relocated, or 0. */
static uint32_t slot_contents(const struct elf_file *file, uint64_t slot)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_WRITE) ||
            header.sh_type != SHT_PROGBITS || header.sh_size < WORD ||
            slot - header.sh_addr > header.sh_size - WORD)
            continue;
        const uint8_t *bytes = elf_file_section_bytes(file, &header);
        return bytes ? load_u32(bytes + (slot - header.sh_addr)) : 0;
    }
    return 0;
}

/** The slot of an indirect function has no symbol, but the address of the function's resolver. */
static const char *name_of_slot(const struct elf_file *file, const struct relocation *relocation,
                                const struct table *names_by_resolver)
{
    if (file->machine == EM_ARM && relocation->type == R_ARM_IRELATIVE)
        return table_get(names_by_resolver, slot_contents(file, relocation->offset), 0);
    if (file->machine == EM_AARCH64 && relocation->type == R_AARCH64_IRELATIVE)
        return table_get(names_by_resolver, (uint64_t)relocation->addend, 0);
    bool is_jump_slot =
        relocation->type == (file->machine == EM_ARM ? R_ARM_JUMP_SLOT : R_AARCH64_JUMP_SLOT);
    return is_jump_slot && *relocation->name ? relocation->name : NULL;
}

static bool name_slots(const struct elf_file *file, struct table *names_by_slot)
{
    // Linkers differ in where they put the relocations of indirect functions.
    static const char *const sections[] = {".rela.plt", ".rela.iplt", ".rela.dyn",
                                           ".rel.plt",  ".rel.iplt",  ".rel.dyn"};
    struct table names_by_resolver = {0};
    bool is_sound = name_resolvers(file, &names_by_resolver);
    for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
        if (strstr(sections[i], ".dyn") && names_by_resolver.count == 0)
            continue;
        GElf_Shdr header;
        struct relocation_reader reader =
            relocation_reader_for(file, elf_file_section(file, sections[i], &header));
        for (struct relocation relocation;
             is_sound && relocation_reader_next(&reader, &relocation);) {
            const char *name = name_of_slot(file, &relocation, &names_by_resolver);
            is_sound = !name || table_put(names_by_slot, relocation.offset, 0, (void *)name);
        }
    }
    table_free(&names_by_resolver);
    return is_sound;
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

static bool add_stubs(const struct elf_file *file, const char *section,
                      const struct table *names_by_slot, const segment_list *segments,
                      struct arena *storage, symbol_table *symbols)
{
    GElf_Shdr plt;
    const uint8_t *bytes =
        elf_file_section(file, section, &plt) ? elf_file_section_bytes(file, &plt) : NULL;
    if (!bytes)
        return true;

    bool is_sound = true;
    struct cursor code = cursor_over(bytes, (size_t)plt.sh_size);
    for (uint32_t before = 0; is_sound && code.left; before = cursor_u32(&code)) {
        uint64_t address = plt.sh_addr + (plt.sh_size - code.left);
        struct stub stub;
        bool is_stub = file->machine == EM_ARM ? read_a32_stub(code, address, before, &stub)
                                               : read_a64_stub(code, address, before, &stub);
        const char *name = is_stub ? table_get(names_by_slot, stub.slot, 0) : NULL;
        if (name)
            is_sound = add_stub(&stub, name, segments, storage, symbols);
    }
    return is_sound;
}

bool plt_add_symbols(const struct elf_file *file, const segment_list *segments,
                     struct arena *storage, symbol_table *symbols)
{
    if (!elf_file_is_arm(file))
        return true;
    struct table names_by_slot = {0};
    bool is_sound = name_slots(file, &names_by_slot) &&
                    add_stubs(file, ".plt", &names_by_slot, segments, storage, symbols) &&
                    add_stubs(file, ".iplt", &names_by_slot, segments, storage, symbols);
    table_free(&names_by_slot);
    return is_sound;
}
