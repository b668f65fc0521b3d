#include "test-data/generator/case_simpleperf.h"

#include "test-data/generator/builder_internal.h"

#include <inttypes.h>

// From simpleperf's record_file.proto.
enum field_number {
    FILE_PATH = 1,
    FILE_TYPE = 2,
    FILE_MIN_VADDR = 3,
    FILE_SYMBOL = 4,
    FILE_ELF = 6,
    FILE_MODULE = 7,
    SYMBOL_VADDR = 1,
    SYMBOL_LENGTH = 2,
    SYMBOL_NAME = 3,
    DETAILS_OFFSET = 1,
};

enum {
    TYPE_MODULE = 1,
    TYPE_ELF = 2,
    WIRE_BYTES = 2,
    LINE_SIZE = 256,
};

static void pack_varint(struct packer *message, uint64_t value)
{
    for (; value >> 7; value >>= 7)
        pack_u8(message, (uint8_t)(value | 0x80));
    pack_u8(message, (uint8_t)value);
}

static void pack_number(struct packer *message, enum field_number number, uint64_t value)
{
    pack_varint(message, (uint64_t)number << 3);
    pack_varint(message, value);
}

static void pack_field(struct packer *message, enum field_number number, const void *bytes,
                       size_t size)
{
    pack_varint(message, (uint64_t)number << 3 | WIRE_BYTES);
    pack_varint(message, size);
    pack_bytes(message, bytes, size);
}

/** Frees @inner. */
static void pack_message(struct packer *message, enum field_number number, struct packer *inner)
{
    pack_field(message, number, inner->bytes.items, inner->bytes.count);
    message->failed |= inner->failed;
    packer_free(inner);
}

static void pack_file(struct packer *message, const struct case_binary *binary)
{
    uint64_t linked = case_binary_link_address(binary);
    pack_field(message, FILE_PATH, binary->path, strlen(binary->path));
    pack_number(message, FILE_TYPE, binary->is_module ? TYPE_MODULE : TYPE_ELF);
    pack_number(message, FILE_MIN_VADDR, linked);
    VEC_FOR (symbol, &binary->symbols) {
        struct packer entry = {0};
        pack_number(&entry, SYMBOL_VADDR, linked + symbol->offset);
        pack_number(&entry, SYMBOL_LENGTH, symbol->size);
        pack_field(&entry, SYMBOL_NAME, symbol->name, strlen(symbol->name));
        pack_message(message, FILE_SYMBOL, &entry);
    }
    struct packer details = {0};
    pack_number(&details, DETAILS_OFFSET, binary->is_module ? binary->text_at : ELF_TEXT_OFFSET);
    pack_message(message, binary->is_module ? FILE_MODULE : FILE_ELF, &details);
}

void case_simpleperf_write_files(const struct case_code *code, struct capture_builder *builder)
{
    VEC_FOR (binary, &code->binaries) {
        if (binary->is_kernel)
            continue;
        struct packer message = {0};
        pack_file(&message, binary);
        pack_u32(&builder->body, (uint32_t)message.bytes.count);
        pack_packer(&builder->body, &message);
        packer_free(&message);
    }
    builder_emit_feature(builder, FEATURE_SIMPLEPERF_FILES);
}

static void pack_kallsyms(struct packer *text, const struct case_binary *binary)
{
    char module[LINE_SIZE / 2] = "";
    if (binary->is_module)
        snprintf(module, sizeof(module), "\t[%.*s]", (int)strcspn(binary->name, "."), binary->name);
    VEC_FOR (symbol, &binary->symbols) {
        char line[LINE_SIZE];
        snprintf(line, sizeof(line), "%016" PRIx64 " %c %s%s\n", binary->address + symbol->offset,
                 binary->is_module ? 't' : 'T', symbol->name, module);
        pack_bytes(text, line, strlen(line));
    }
}

void case_simpleperf_write_kallsyms(const struct case_code *code, struct capture_builder *builder)
{
    struct packer text = {0};
    VEC_FOR (binary, &code->binaries) {
        if (binary->is_kernel || binary->is_module)
            pack_kallsyms(&text, binary);
    }
    pack_u32(&builder->body, (uint32_t)text.bytes.count);
    pack_packer(&builder->body, &text);
    pack_align(&builder->body, RECORD_ALIGNMENT);
    packer_free(&text);
    builder_emit(builder, RECORD_SIMPLEPERF_KALLSYMS, 0);
}
