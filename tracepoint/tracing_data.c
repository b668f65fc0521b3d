#include "tracepoint/tracing_data.h"

#include "base/table.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"
#define TRACING_VERSION "0.6"
#define ID_LINE "\nID: "
#define MAX_FORMAT_BYTES (256 * KIB)

enum {
    MAX_FORMATS = 16384 // a kernel has a few thousand, and each takes longer to add than the last
};

/** A size of 64 bits, then that much text. */
static struct cursor read_text(struct cursor *bytes)
{
    return cursor_split(bytes, cursor_u64(bytes));
}

static struct cursor read_named_text(struct cursor *bytes)
{
    cursor_string(bytes);
    return read_text(bytes);
}

static struct error *read_formats(struct cursor *bytes, const char *system,
                                  format_text_list *formats)
{
    for (uint32_t count = cursor_u32(bytes); count > 0 && !bytes->overrun; count--) {
        struct format_text format = {system, read_text(bytes)};
        if (formats->count == MAX_FORMATS || format.text.left > MAX_FORMAT_BYTES)
            return error_new(ERROR_FORMAT,
                             "the capture's tracepoint formats pass the limit, which is %d of at "
                             "most %zu KiB each; record fewer events",
                             MAX_FORMATS, MAX_FORMAT_BYTES / KIB);
        TRY_ALLOC(!format.text.left || VEC_PUSH(formats, format));
    }
    return NULL;
}

struct error *tracing_data_split(struct cursor bytes, struct tracing_data *data, bool *is_whole)
{
    *is_whole = false;
    const uint8_t *magic = cursor_bytes(&bytes, strlen(TRACING_MAGIC));
    cursor_string(&bytes); // version
    bool is_big_endian = cursor_u8(&bytes);
    int long_size = cursor_u8(&bytes);
    if (!magic || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) != 0 || is_big_endian ||
        (long_size != 4 && long_size != 8))
        return NULL;
    data->long_size = long_size;
    data->page_size = cursor_i32(&bytes);
    data->header_page = read_named_text(&bytes);
    data->header_event = read_named_text(&bytes);
    TRY(read_formats(&bytes, "ftrace", &data->formats));
    for (uint32_t systems = cursor_u32(&bytes); systems > 0 && !bytes.overrun; systems--)
        TRY(read_formats(&bytes, cursor_string(&bytes), &data->formats));
    data->kallsyms = cursor_split(&bytes, cursor_u32(&bytes));
    data->printk_formats = cursor_split(&bytes, cursor_u32(&bytes));
    *is_whole = !bytes.overrun;
    return NULL;
}

static void pack_text(struct packer *bytes, struct cursor text)
{
    pack_u64(bytes, text.left);
    pack_bytes(bytes, text.at, text.left);
}

/** Two lists of whole lines as one, with a size of 32 bits. */
static void pack_lines(struct packer *bytes, struct cursor first, struct cursor second)
{
    pack_u32(bytes, (uint32_t)(first.left + second.left));
    pack_bytes(bytes, first.at, first.left);
    pack_bytes(bytes, second.at, second.left);
}

/** Takes only the lists of lines from @more. */
static void pack_with(const struct tracing_data *data, const struct tracing_data *more,
                      struct packer *bytes)
{
    pack_string(bytes, TRACING_MAGIC TRACING_VERSION);
    pack_u8(bytes, 0); // little-endian
    pack_u8(bytes, (uint8_t)data->long_size);
    pack_i32(bytes, data->page_size);
    pack_string(bytes, "header_page");
    pack_text(bytes, data->header_page);
    pack_string(bytes, "header_event");
    pack_text(bytes, data->header_event);
    pack_u32(bytes, 0); // ftrace's own formats go among the others
    // Readers do not mind a system that comes more than once.
    pack_u32(bytes, (uint32_t)data->formats.count);
    VEC_FOR (format, &data->formats) {
        pack_string(bytes, format->system);
        pack_u32(bytes, 1);
        pack_text(bytes, format->text);
    }
    pack_lines(bytes, data->kallsyms, more->kallsyms);
    pack_lines(bytes, data->printk_formats, more->printk_formats);
    pack_u64(bytes, 0); // saved command lines
}

void tracing_data_pack(const struct tracing_data *data, struct packer *bytes)
{
    pack_with(data, &(struct tracing_data){0}, bytes);
}

static uint64_t id_of(struct cursor text)
{
    const uint8_t *line = memmem(text.at, text.left, ID_LINE, strlen(ID_LINE));
    cursor_skip(&text, line ? (size_t)(line - text.at) + strlen(ID_LINE) : text.left);
    uint64_t id = 0;
    for (uint8_t digit; (digit = cursor_u8(&text)) >= '0' && digit <= '9';)
        id = id * 10 + (uint64_t)(digit - '0');
    return id;
}

static struct error *add_formats(format_text_list *formats, const format_text_list *others,
                                 struct table *places_by_id, bool *clashes)
{
    for (size_t i = 0; i < formats->count; i++)
        TRY_ALLOC(table_put_number(places_by_id, id_of(formats->items[i].text), 0, i + 1));
    VEC_FOR (other, others) {
        size_t place = table_get_number(places_by_id, id_of(other->text), 0);
        if (!place) {
            TRY_ALLOC(VEC_PUSH(formats, *other));
            continue;
        }
        struct cursor text = formats->items[place - 1].text;
        *clashes |=
            text.left != other->text.left || memcmp(text.at, other->text.at, text.left) != 0;
    }
    return NULL;
}

struct error *tracing_data_join(byte_vec *bytes, struct cursor other, bool *clashes)
{
    struct tracing_data first = {0};
    struct tracing_data second = {0};
    struct table places_by_id = {0};
    struct packer joined = {0};
    bool is_whole;
    struct error *error =
        tracing_data_split(cursor_over(bytes->items, bytes->count), &first, &is_whole);
    if (!error) // with nothing usable at first, the other gives the headers too
        error = tracing_data_split(other, first.long_size ? &second : &first, &is_whole);
    if (!error)
        error = add_formats(&first.formats, &second.formats, &places_by_id, clashes);
    pack_with(&first, &second, &joined);
    if (!error && joined.failed)
        error = error_no_memory();
    if (!error && !*clashes) {
        VEC_FREE(bytes);
        *bytes = joined.bytes;
    } else {
        packer_free(&joined);
    }
    table_free(&places_by_id);
    tracing_data_free(&first);
    tracing_data_free(&second);
    return error;
}

void tracing_data_free(struct tracing_data *data)
{
    VEC_FREE(&data->formats);
}
