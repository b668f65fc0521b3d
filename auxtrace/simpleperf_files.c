#include "auxtrace/simpleperf_files.h"

#include "base/varint.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED_64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED_32 = 5,
};

enum field_number {
    FILE_PATH = 1,
    FILE_TYPE = 2,
    FILE_LINK_ADDRESS = 3,
    FILE_SYMBOL = 4,
    FILE_ELF_DETAILS = 6,
    FILE_MODULE_DETAILS = 7,
    DETAILS_OFFSET = 1,
    SYMBOL_LINK_ADDRESS = 1,
    SYMBOL_SIZE = 2,
    SYMBOL_NAME = 3,
};

/** Of a protobuf message. One that is absent reads as 0 or as empty. */
struct field {
    uint64_t number;
    uint64_t value;
    struct cursor bytes;
};

/** Moves on to the next field with @number. False if there is none. */
static bool find_field(struct cursor *message, enum field_number number, struct field *field)
{
    while (message->left) {
        uint64_t key = cursor_varint(message);
        *field = (struct field){.number = key >> 3};
        uint32_t type = bit_field(key, 2, 0);
        if (type == WIRE_VARINT)
            field->value = cursor_varint(message);
        else if (type == WIRE_BYTES)
            field->bytes = cursor_split(message, cursor_varint(message));
        else if (type == WIRE_FIXED_64 || type == WIRE_FIXED_32)
            field->value = type == WIRE_FIXED_64 ? cursor_u64(message) : cursor_u32(message);
        else
            return false;
        if (field->number == number)
            return !message->overrun;
    }
    return false;
}

static struct field field_of(struct cursor message, enum field_number number)
{
    struct field field;
    return find_field(&message, number, &field) ? field : (struct field){0};
}

bool simpleperf_file_next_symbol(struct simpleperf_file *file, struct simpleperf_symbol *symbol)
{
    struct field field;
    if (!find_field(&file->unread, FILE_SYMBOL, &field))
        return false;
    *symbol = (struct simpleperf_symbol){
        .link_address = field_of(field.bytes, SYMBOL_LINK_ADDRESS).value,
        .size = field_of(field.bytes, SYMBOL_SIZE).value,
        .name = field_of(field.bytes, SYMBOL_NAME).bytes,
    };
    return true;
}

static struct simpleperf_file parse_file(struct cursor message)
{
    uint64_t type = field_of(message, FILE_TYPE).value;
    struct field details =
        field_of(message, type == SIMPLEPERF_MODULE ? FILE_MODULE_DETAILS : FILE_ELF_DETAILS);
    return (struct simpleperf_file){
        .path = field_of(message, FILE_PATH).bytes,
        .type = type,
        .link_address = field_of(message, FILE_LINK_ADDRESS).value,
        .offset = field_of(details.bytes, DETAILS_OFFSET).value,
        .unread = message,
    };
}

struct error *simpleperf_files_visit(const struct perf_file *file,
                                     simpleperf_file_visitor_fn *visit, void *context)
{
    byte_vec bytes = {0};
    struct error *error = perf_file_load_feature(file, FEATURE_SIMPLEPERF_FILES, &bytes);
    for (struct cursor section = cursor_over(bytes.items, bytes.count); !error && section.left;) {
        struct simpleperf_file entry = parse_file(cursor_split(&section, cursor_u32(&section)));
        if (entry.path.left && entry.type <= SIMPLEPERF_ELF)
            error = visit(context, &entry);
    }
    VEC_FREE(&bytes);
    return error;
}
