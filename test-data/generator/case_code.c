#include "test-data/generator/case_code.h"

#include "test-data/generator/a64_assembler.h"
#include "test-data/generator/aarch32_assembler.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>

enum {
    // As with lld, this differs from the code's offset in the file.
    SHARED_LINK_ADDRESS = 0x10000 + ELF_TEXT_OFFSET
};

enum pass {
    PASS_LABELS, // finds their addresses, and leaves branch targets out
    PASS_FINAL,
};

struct assembly {
    struct case_code *code;
    struct case_binary *binary;
    enum pass pass;
    enum case_isa isa;
    bool in_function; // the last symbol grows with each instruction
};

static const struct case_label *find_label(const struct case_code *code, const char *name,
                                           size_t length)
{
    VEC_FOR (label, &code->labels) {
        if (strlen(label->name) == length && memcmp(label->name, name, length) == 0)
            return label;
    }
    return NULL;
}

uint64_t case_code_address(const struct case_code *code, unsigned line, const char *expression)
{
    if (isdigit((unsigned char)*expression))
        return case_number(code->text, line, expression);
    size_t length = strcspn(expression, "+-");
    const struct case_label *label = find_label(code, expression, length);
    if (!label) {
        case_fail(code->text, line, "there is no label \"%.*s\"", (int)length, expression);
        return 0;
    }
    const char *offset = expression + length;
    return label->address + (*offset ? case_number(code->text, line, offset) : 0);
}

const struct case_label *case_code_label_near(const struct case_code *code, uint64_t address)
{
    const struct case_label *best = NULL;
    VEC_FOR (label, &code->labels) {
        if (address - label->address < ELF_PAGE_SIZE && (!best || label->address > best->address))
            best = label;
    }
    return best;
}

enum case_isa case_code_isa_at(const struct case_code *code, uint64_t address)
{
    const struct case_label *label = case_code_label_near(code, address);
    return label ? label->isa : CASE_A64;
}

static uint64_t next_address(const struct assembly *assembly)
{
    return assembly->binary->address + assembly->binary->code.bytes.count;
}

static void add_symbol(struct assembly *assembly, const char *name)
{
    struct elf_symbol symbol = {.name = name, .offset = assembly->binary->code.bytes.count};
    if (!VEC_PUSH(&assembly->binary->symbols, symbol))
        case_keep_error(assembly->code->text, error_no_memory());
}

static void define_label(struct assembly *assembly, const struct word *word)
{
    struct case_code *code = assembly->code;
    size_t length = strlen(word->text) - 1;
    struct case_label label = {case_copy(code->text, word->text, length), next_address(assembly),
                               assembly->isa};
    if (assembly->pass == PASS_FINAL) {
        if (*label.name != '.') {
            add_symbol(assembly, label.name);
            assembly->in_function = !code->text->error;
        }
    } else if (find_label(code, label.name, length)) {
        case_fail(code->text, word->line, "the label \"%s\" is defined twice", label.name);
    } else if (!VEC_PUSH(&code->labels, label)) {
        case_keep_error(code->text, error_no_memory());
    }
}

static void emit(struct assembly *assembly, uint32_t opcode)
{
    struct packer *bytes = &assembly->binary->code;
    size_t before = bytes->bytes.count;
    if (assembly->isa != CASE_T32) {
        pack_u32(bytes, opcode);
    } else {
        if (opcode >> 16)
            pack_u16(bytes, (uint16_t)(opcode >> 16));
        pack_u16(bytes, (uint16_t)opcode);
    }
    if (assembly->in_function)
        VEC_LAST(&assembly->binary->symbols)->size += bytes->bytes.count - before;
}

static void move_to(struct assembly *assembly, unsigned line, uint64_t offset)
{
    struct packer *bytes = &assembly->binary->code;
    if (offset < bytes->bytes.count)
        case_fail(assembly->code->text, line, "org cannot move back");
    else
        pack_zeros(bytes, (size_t)(offset - bytes->bytes.count));
    assembly->in_function = false;
}

/** An instruction of either kind; both are NULL if the name is not known. */
struct mnemonic {
    const struct a64_mnemonic *a64;
    const struct aarch32_mnemonic *aarch32;
    bool takes_target;
};

static struct mnemonic find_mnemonic(const struct assembly *assembly, const char *name)
{
    if (assembly->isa == CASE_A64) {
        const struct a64_mnemonic *found = a64_find(name);
        return (struct mnemonic){.a64 = found, .takes_target = found && found->offset_bits};
    }
    const struct aarch32_mnemonic *found = aarch32_find(name, assembly->isa == CASE_T32);
    return (struct mnemonic){.aarch32 = found,
                             .takes_target = found && found->target != TARGET_NONE};
}

static void emit_instruction(struct assembly *assembly, const struct word *word,
                             struct mnemonic mnemonic, const char *operand)
{
    bool has_target = mnemonic.takes_target && assembly->pass == PASS_FINAL;
    for (uint64_t i = 0; i < word->repeat; i++) {
        uint64_t address = next_address(assembly);
        uint64_t target =
            has_target ? case_code_address(assembly->code, word->line, operand) : address;
        uint32_t opcode;
        bool reaches = mnemonic.a64 ? a64_encode(mnemonic.a64, (int64_t)(target - address), &opcode)
                                    : aarch32_encode(mnemonic.aarch32, address, target, &opcode);
        if (has_target && !reaches)
            case_fail(assembly->code->text, word->line, "%s cannot reach its target", word->text);
        emit(assembly, opcode);
    }
}

/** False unless @word is `a32` or `t32`. */
static bool change_isa(struct assembly *assembly, const struct word *word)
{
    if (!word_is(word, "a32") && !word_is(word, "t32"))
        return false;
    assembly->isa = word_is(word, "a32") ? CASE_A32 : CASE_T32;
    assembly->binary->is_aarch32 = true;
    if (assembly->isa == CASE_A32)
        pack_align(&assembly->binary->code, sizeof(uint32_t));
    return true;
}

/** Assembles a label or an instruction, and returns the last of its words. */
static const struct word *assemble_item(struct assembly *assembly, const struct word *word)
{
    struct case_text *text = assembly->code->text;
    size_t length = strlen(word->text);
    if (length && word->text[length - 1] == ':') {
        define_label(assembly, word);
        return word;
    }
    if (change_isa(assembly, word))
        return word;
    const char *operand = word->next ? word->next->text : "";
    struct mnemonic mnemonic = find_mnemonic(assembly, word->text);
    if (mnemonic.a64 || mnemonic.aarch32) {
        emit_instruction(assembly, word, mnemonic, operand);
        if (!mnemonic.takes_target)
            return word;
    } else if (word_is(word, "word"))
        emit(assembly, (uint32_t)case_number(text, word->line, operand));
    else if (word_is(word, "org"))
        move_to(assembly, word->line, case_number(text, word->line, operand));
    else
        case_fail(text, word->line, "\"%s\" is not an instruction", word->text);
    return word->next ? word->next : word;
}

static void assemble_binary(struct case_code *code, struct case_binary *binary, enum pass pass)
{
    struct assembly assembly = {.code = code, .binary = binary, .pass = pass};
    packer_clear(&binary->code);
    if (binary->is_kernel && pass == PASS_FINAL)
        add_symbol(&assembly, "_text");
    for (const struct word *word = binary->source->words; word; word = word->next) {
        if (!word->used)
            word = assemble_item(&assembly, word);
    }
    if (binary->code.failed)
        case_keep_error(code->text, error_no_memory());
}

/** Binaries need only differ from each other, and be the same in each run: FNV-1a will do. */
static struct build_id build_id_of(const char *name)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    struct build_id id = {.size = BUILD_ID_MAX_BYTES};
    for (size_t i = 0; i < id.size; i++) {
        for (const char *c = name; *c; c++)
            hash = (hash ^ (uint8_t)*c) * UINT64_C(0x100000001b3);
        id.bytes[i] = (uint8_t)(hash >> 32);
    }
    return id;
}

static struct case_binary declare_binary(struct case_text *text, struct statement *source)
{
    struct word *words = source->words;
    struct case_binary binary = {.source = source, .name = words_take(text, words, source->line)};
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "/%s", binary.name);
    binary.path = words_text(words, "path", case_copy(text, path, strlen(path)));
    if (!words_flag(words, "no-id"))
        binary.build_id = build_id_of(binary.name);

    bool has_address = words_flag(words, "at");
    binary.address = case_number(text, source->line, words_take(text, words, source->line));
    if (!has_address || binary.address % ELF_PAGE_SIZE)
        case_fail(text, source->line, "code begins with NAME at ADDRESS, on a page boundary");
    binary.map_size = words_number(text, words, "map-size", 0);
    binary.slide = words_number(text, words, "slide", 0);
    binary.is_shared = words_flag(words, "shared");
    binary.is_kernel = words_flag(words, "kernel");
    binary.is_module = words_flag(words, "module");
    binary.text_at = words_number(text, words, "text-at", 0);
    binary.is_missing = words_flag(words, "missing");
    binary.is_stale = words_flag(words, "stale");
    return binary;
}

void case_code_assemble(struct case_code *code, struct case_text *text)
{
    code->text = text;
    for (struct statement *source = NULL; case_next(text, "code", &source);) {
        if (!VEC_PUSH(&code->binaries, declare_binary(text, source)))
            case_keep_error(text, error_no_memory());
    }
    VEC_FOR (binary, &code->binaries)
        assemble_binary(code, binary, PASS_LABELS);
    VEC_FOR (binary, &code->binaries) {
        assemble_binary(code, binary, PASS_FINAL);
        size_t size = binary->code.bytes.count;
        if (!binary->map_size)
            binary->map_size = size + padding_for(size, ELF_PAGE_SIZE);
    }
}

void case_code_free(struct case_code *code)
{
    VEC_FOR (binary, &code->binaries) {
        packer_free(&binary->code);
        VEC_FREE(&binary->symbols);
    }
    VEC_FREE(&code->binaries);
    VEC_FREE(&code->labels);
}

uint64_t case_binary_link_address(const struct case_binary *binary)
{
    if (binary->is_module)
        return 0;
    return binary->is_shared ? SHARED_LINK_ADDRESS : binary->address - binary->slide;
}

static struct error *write_binary(const struct case_binary *binary, const char *symfs)
{
    struct elf_contents contents = {
        .is_shared = binary->is_shared,
        .is_aarch32 = binary->is_aarch32,
        .address = case_binary_link_address(binary),
        .code = binary->code.bytes.items,
        .code_size = binary->code.bytes.count,
        .symbols = binary->symbols.items,
        .symbol_count = binary->symbols.count,
        .build_id = binary->is_stale ? build_id_of("another build") : binary->build_id,
    };
    char *path;
    TRY_ALLOC(asprintf(&path, "%s/%s", symfs, binary->name) >= 0);
    struct error *error = elf_write(path, &contents);
    free(path);
    return error;
}

void case_code_write(const struct case_code *code, const char *symfs)
{
    VEC_FOR (binary, &code->binaries) {
        if (!binary->is_missing)
            case_keep_error(code->text, write_binary(binary, symfs));
    }
}

const struct case_binary *case_code_binary(const struct case_code *code, unsigned line,
                                           const char *name)
{
    VEC_FOR (binary, &code->binaries) {
        if (strcmp(binary->name, name) == 0)
            return binary;
    }
    case_fail(code->text, line, "there is no code called \"%s\"", name);
    return NULL;
}

const struct case_binary *case_code_kernel(const struct case_code *code)
{
    VEC_FOR (binary, &code->binaries) {
        if (binary->is_kernel)
            return binary;
    }
    return NULL;
}
