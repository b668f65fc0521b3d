#include "machine/jitdump.h"

#include "base/cursor.h"
#include "base/text.h"

#include <fnmatch.h>
#include <inttypes.h>

#define JITDUMP_MAGIC UINT32_C(0x4a695444)
#define MAX_RECORD_BYTES (256 * MIB)
#define MAX_CODE_BYTES (512 * MIB)

enum {
    FILE_HEADER_BYTES = 40,
    RECORD_HEADER_BYTES = 16,
    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
    FLAG_COUNTER_TIMES = 1,
    BYTES_BEFORE_ADDRESS = 16, // in both records: the PID, the TID and an address that perf ignores
};

struct dump_reader {
    struct image *image;
    struct jitdump *dump;
    const char *path;
    FILE *file;
    byte_vec body;
    struct table loads_by_index; // their place in the list, + 1
};

bool name_is_jitdump(const char *name)
{
    return fnmatch("jit-[0-9]*.dump", path_base_name(name), 0) == 0;
}

static struct error *damaged(const struct dump_reader *reader)
{
    return error_new(ERROR_FORMAT, "%s is damaged or cut off after %zu piece%s of code",
                     reader->path, reader->dump->loads.count, plural_s(reader->dump->loads.count));
}

static struct error *read_header(struct dump_reader *reader)
{
    uint8_t bytes[FILE_HEADER_BYTES];
    struct cursor header = cursor_over(bytes, fread(bytes, 1, sizeof(bytes), reader->file));
    uint32_t magic = cursor_u32(&header);
    cursor_u32(&header); // version
    uint32_t size = cursor_u32(&header);
    reader->image->code.machine = (uint16_t)cursor_u32(&header);
    cursor_skip(&header, 2 * sizeof(uint64_t)); // padding and PID, time
    reader->dump->has_counter_times = cursor_u64(&header) & FLAG_COUNTER_TIMES;
    if (header.overrun || magic != JITDUMP_MAGIC || size < sizeof(bytes) ||
        fseeko(reader->file, size, SEEK_SET) != 0)
        return error_new(ERROR_FORMAT, "%s is not a little-endian jitdump file", reader->path);
    return NULL;
}

static struct error *take_load(struct dump_reader *reader, struct cursor body, uint64_t time)
{
    struct image *image = reader->image;
    struct jit_load load = {.time = time, .offset = image->made_code.count};
    load.address = cursor_u64(&body);
    load.size = cursor_u64(&body);
    uint64_t index = cursor_u64(&body);
    const char *name = cursor_string(&body);
    if (body.overrun || load.size > body.left)
        return damaged(reader);
    if (load.offset + load.size > MAX_CODE_BYTES)
        return error_new(ERROR_UNSUPPORTED, "%s holds more code than the limit of %zu MiB",
                         reader->path, MAX_CODE_BYTES / MIB);
    if (load.size == 0)
        return NULL;

    struct symbol symbol = {
        .start = load.offset,
        .end = load.offset + load.size,
        .linkage_name = arena_copy(&image->storage, name, strlen(name)),
        .is_sized = true,
    };
    TRY_ALLOC(symbol.linkage_name &&
              byte_vec_append(&image->made_code, body.at, (size_t)load.size) &&
              VEC_PUSH(&image->symbols, symbol) && VEC_PUSH(&reader->dump->loads, load) &&
              table_put_number(&reader->loads_by_index, index, 0, reader->dump->loads.count));
    return NULL;
}

static struct error *take_move(struct dump_reader *reader, struct cursor body, uint64_t time)
{
    cursor_u64(&body); // the old address
    uint64_t address = cursor_u64(&body);
    uint64_t size = cursor_u64(&body);
    size_t number = table_get_number(&reader->loads_by_index, cursor_u64(&body), 0);
    if (body.overrun || !number)
        return damaged(reader);
    const struct jit_load *first = &reader->dump->loads.items[number - 1];
    struct jit_load load = {time, address, min_u64(size, first->size), first->offset};
    TRY_ALLOC(VEC_PUSH(&reader->dump->loads, load));
    return NULL;
}

static struct error *read_record(struct dump_reader *reader, struct cursor header)
{
    uint32_t type = cursor_u32(&header);
    size_t size = cursor_u32(&header);
    uint64_t time = cursor_u64(&header);
    if (header.overrun || size < RECORD_HEADER_BYTES)
        return damaged(reader);
    if (size > MAX_RECORD_BYTES)
        return error_new(ERROR_FORMAT, "%s is damaged: a record is beyond the limit of %zu MiB",
                         reader->path, MAX_RECORD_BYTES / MIB);
    size -= RECORD_HEADER_BYTES;
    TRY_ALLOC(VEC_RESERVE(&reader->body, size));
    if (size && fread(reader->body.items, 1, size, reader->file) != size)
        return damaged(reader);

    struct cursor body = cursor_over(reader->body.items, size);
    cursor_skip(&body, BYTES_BEFORE_ADDRESS);
    if (type == RECORD_LOAD)
        return take_load(reader, body, time);
    return type == RECORD_MOVE ? take_move(reader, body, time) : NULL;
}

static struct error *read_file(struct dump_reader *reader)
{
    TRY(read_header(reader));
    uint8_t header[RECORD_HEADER_BYTES];
    for (size_t size; (size = fread(header, 1, sizeof(header), reader->file));)
        TRY(read_record(reader, cursor_over(header, size)));
    return NULL;
}

struct error *jitdump_read(struct image *image, struct jitdump *dump)
{
    image->has_read_code = true;
    image->code.finding.fault = GAP_MISSING_CODE;
    image->side_file = finder_find_side_file(&image->set->finder, image->identity.name);
    FILE *file = image->side_file ? plain_file_open(image->side_file) : NULL;
    if (!file)
        return error_new(ERROR_SYSTEM,
                         "%s, which holds a JIT's code, was not found. Copy it from the traced "
                         "machine to the capture's folder, or into --symfs",
                         image->identity.name);

    struct dump_reader reader = {
        .image = image, .dump = dump, .path = image->side_file, .file = file};
    struct error *error = read_file(&reader);
    fclose(file);
    VEC_FREE(&reader.body);
    table_free(&reader.loads_by_index);
    struct segment all = {.size = image->made_code.count, .bytes = image->made_code.items};
    if (!VEC_PUSH(&image->code.segments, all) && !error)
        return error_no_memory();
    return error;
}

/** A line is START SIZE NAME, and a name may have blanks in it. */
static bool add_listed_symbol(struct image *image, char *line)
{
    struct symbol symbol = {.is_sized = true};
    uint64_t size = 0;
    if (!line_take_hex(&line, &symbol.start) || !line_take_hex(&line, &size) || !size || !*line)
        return true;
    symbol.end = add_saturating(symbol.start, size);
    symbol.linkage_name = arena_copy(&image->storage, line, strlen(line));
    return symbol.linkage_name && VEC_PUSH(&image->symbols, symbol);
}

bool jit_add_listed_symbols(struct image *image)
{
    char name[sizeof("/tmp/perf-4294967295.map")];
    snprintf(name, sizeof(name), "/tmp/perf-%" PRIu32 ".map", (uint32_t)image->identity.instance);
    image->side_file = finder_find_side_file(&image->set->finder, name);
    if (!image->side_file)
        return true;

    struct text_file list = {0};
    AUTO(error_free) struct error *error = text_file_read(&list, image->side_file);
    bool is_sound = true;
    for (char *line; is_sound && (line = text_file_next_line(&list));)
        is_sound = add_listed_symbol(image, line);
    text_file_free(&list);
    if (error)
        notes_add(&image->set->notes, "%s", error->message);
    else if (image->symbols.count == 0)
        notes_add(&image->set->notes, "%s has no line of START SIZE NAME", image->side_file);
    return is_sound;
}
