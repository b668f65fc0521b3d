#include "analysis/sums/counts_file.h"

#include "analysis/sums/image_label.h"
#include "auxtrace/counts_magic.h"
#include "auxtrace/source.h"
#include "base/text.h"
#include "base/varint.h"
#include "decoder/range.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <zlib.h>

#define LARGEST_FILE (1024 * MIB)

enum {
    HEADER_BYTES = COUNTS_MAGIC_BYTES + sizeof(uint32_t) + sizeof(uint64_t),
    CHECKSUM_BYTES = sizeof(uint32_t),
};

bool counts_file_recognises(const char *path)
{
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    uint8_t start[COUNTS_MAGIC_BYTES];
    AUTO(source_free) struct source *source = NULL;
    AUTO(error_free) struct error *error = source_open(path, NULL, NULL, &source);
    if (!error)
        error = source_read(source, 0, start, sizeof(start));
    return !error && starts_with_counts_magic(start, sizeof(start));
}

static void pack_body(struct packer *body, const struct sum *sum)
{
    pack_varint(body, sum->names.count);
    VEC_FOR (name, &sum->names)
        pack_string(body, *name);
    for (enum sum_table table = 0; table < SUM_TABLE_COUNT; table++) {
        const struct sum_table_spec *spec = &sum_table_specs[table];
        pack_varint(body, sum->tables[table].rows.count);
        VEC_FOR (row, &sum->tables[table].rows) {
            for (size_t i = 0; i < spec->key_words; i++)
                pack_varint(body, row->key[i]);
            for (size_t i = 0; i < spec->count_words; i++)
                pack_varint(body, row->counts[i]);
        }
    }
}

static struct error *pack_file(struct packer *file, const struct sum *sum)
{
    struct packer body = {0};
    pack_body(&body, sum);
    pack_bytes(file, COUNTS_MAGIC, COUNTS_MAGIC_BYTES);
    pack_u32(file, COUNTS_FILE_VERSION);
    pack_u64(file, (uint64_t)HEADER_BYTES + body.bytes.count + CHECKSUM_BYTES);
    pack_packer(file, &body);
    packer_free(&body);
    pack_u32(file, (uint32_t)crc32_z(0, file->bytes.items, file->bytes.count));
    TRY_ALLOC(!file->failed);
    if (file->bytes.count > LARGEST_FILE)
        return error_new(ERROR_UNSUPPORTED,
                         "the counts take more than the limit of %s bytes; add up fewer captures",
                         GROUPED(LARGEST_FILE));
    return NULL;
}

struct error *counts_file_write(struct sum *sum, struct output *output)
{
    TRY(sum_settle(sum));
    struct packer file = {0};
    struct error *error = pack_file(&file, sum);
    if (!error)
        output_bytes(output, file.bytes.items, file.bytes.count);
    packer_free(&file);
    return error;
}

struct reader {
    const char *name;
    struct cursor body;
    struct sum *sum;
};

/** For a file whose checksum is right, and which was therefore written so. */
static struct error *error_malformed(const struct reader *reader, const char *table,
                                     const char *fault)
{
    return error_new(ERROR_FORMAT, "%s is malformed: its table of %s %s. Export it again",
                     reader->name, table, fault);
}

/** Reads how many entries a table has, each of at least @least_bytes. */
static struct error *read_length(struct reader *reader, const char *table, uint64_t limit,
                                 size_t least_bytes, size_t *length)
{
    uint64_t declared = cursor_varint(&reader->body);
    if (declared > limit)
        return error_new(ERROR_FORMAT, "%s declares %s %s, and the limit is %s. Export it again",
                         reader->name, GROUPED(declared), table, GROUPED(limit));
    if (reader->body.overrun || declared > reader->body.left / least_bytes)
        return error_malformed(reader, table, "is longer than the file");
    *length = (size_t)declared;
    return NULL;
}

static struct error *read_names(struct reader *reader)
{
    size_t length = 0;
    TRY(read_length(reader, "names", SUM_MOST_NAMES, 1, &length));
    for (size_t i = 0; i < length; i++) {
        const char *name = cursor_string(&reader->body);
        if (reader->body.overrun || strlen(name) > SUM_LONGEST_NAME)
            return error_malformed(reader, "names", "has one that is too long");
        if (i && strcmp(sum_name(reader->sum, i), name) >= 0)
            return error_malformed(reader, "names", "is out of order");
        uint64_t number = 0;
        TRY(sum_number_name(reader->sum, name, &number));
    }
    return NULL;
}

static bool key_is_sound(const struct sum *sum, const struct sum_table_spec *spec,
                         const struct sum_row *row)
{
    for (size_t i = 0; i < spec->key_words; i++) {
        enum column_kind kind = spec->columns[i].kind;
        uint64_t word = row->key[i];
        struct image_identity identity;
        if (word > (kind == COLUMN_NUMBER ? spec->columns[i].greatest : sum->names.count) ||
            (kind == COLUMN_IMAGE && word && !image_label_parse(sum_name(sum, word), &identity)))
            return false;
    }
    return true;
}

static bool run_is_sound(const uint64_t key[SUM_KEY_WORDS])
{
    uint64_t smallest = key[RUN_ISA] == ISA_T32 ? 2 : 4;
    uint64_t size = key[RUN_SIZE];
    uint64_t last_size = key[RUN_LAST_SIZE];
    return key[SITE_IMAGE] && key[PLACE_OFFSET] < UINT64_MAX - size && size % smallest == 0 &&
           size >= smallest * key[RUN_INSTRUCTIONS] && size <= 4 * key[RUN_INSTRUCTIONS] &&
           (last_size == smallest || last_size == 4) && last_size <= size;
}

static bool row_is_sound(const struct sum *sum, enum sum_table table, const struct sum_row *row)
{
    for (size_t i = 0; i < SUM_COUNT_WORDS; i++) {
        if (row->counts[i] > SUM_GREATEST_COUNT)
            return false;
    }
    if (!key_is_sound(sum, &sum_table_specs[table], row))
        return false;
    if (table == SUM_RUNS)
        return run_is_sound(row->key);
    if (table == SUM_FUNCTIONS)
        return row->counts[FUNCTION_ENTRIES] <= row->counts[FUNCTION_INSTRUCTIONS];
    return table != SUM_IMAGES || row->key[0];
}

static struct error *read_table(struct reader *reader, enum sum_table table)
{
    const struct sum_table_spec *spec = &sum_table_specs[table];
    struct sum_rows *list = &reader->sum->tables[table];
    TRY(read_length(reader, spec->name, SUM_MOST_ROWS, spec->key_words + spec->count_words,
                    &list->folded_count));
    while (list->rows.count < list->folded_count) {
        struct sum_row row = {0};
        for (size_t i = 0; i < spec->key_words; i++)
            row.key[i] = cursor_varint(&reader->body);
        for (size_t i = 0; i < spec->count_words; i++)
            row.counts[i] = cursor_varint(&reader->body);
        if (reader->body.overrun || !row_is_sound(reader->sum, table, &row))
            return error_malformed(reader, spec->name, "has an impossible row");
        if (list->rows.count && sum_row_compare(VEC_LAST(&list->rows), &row) >= 0)
            return error_malformed(reader, spec->name, "is out of order");
        TRY_ALLOC(VEC_PUSH(&list->rows, row));
    }
    return NULL;
}

static uint64_t column_sum(const struct sum *sum, enum sum_table table, size_t column)
{
    uint64_t total = 0;
    VEC_FOR (row, &sum->tables[table].rows)
        total = add_saturating(total, row->counts[column]);
    return total;
}

static bool rows_fit_totals(const struct sum *sum)
{
    uint64_t instructions = column_sum(sum, SUM_FUNCTIONS, FUNCTION_INSTRUCTIONS);
    uint64_t branches = column_sum(sum, SUM_FUNCTIONS, FUNCTION_BRANCHES);
    VEC_FOR (row, &sum->tables[SUM_RUNS].rows) {
        uint64_t product = 0;
        if (__builtin_mul_overflow(row->counts[0], row->key[RUN_INSTRUCTIONS], &product))
            return false;
        instructions = add_saturating(instructions, product);
        branches = add_saturating(branches, row->key[RUN_EXIT] == EXIT_PLAIN ? 0 : row->counts[0]);
    }
    uint64_t cycles = add_saturating(column_sum(sum, SUM_FUNCTIONS, FUNCTION_CYCLES),
                                     column_sum(sum, SUM_CYCLES, 0));
    return instructions <= sum_total(sum, TOTAL_INSTRUCTIONS) &&
           branches <= sum_total(sum, TOTAL_BRANCHES) && cycles <= sum_total(sum, TOTAL_CYCLES) &&
           column_sum(sum, SUM_SITE_GAPS, 0) <= sum_total(sum, TOTAL_GAPS) &&
           column_sum(sum, SUM_GAPS, LOSS_GAPS) == sum_total(sum, TOTAL_GAPS) &&
           sum_total(sum, TOTAL_CAPTURES) > 0;
}

static struct error *read_body(struct reader *reader)
{
    TRY(read_names(reader));
    for (enum sum_table table = 0; table < SUM_TABLE_COUNT; table++)
        TRY(read_table(reader, table));
    if (reader->body.left)
        return error_malformed(reader, "functions", "is followed by more bytes");
    if (!rows_fit_totals(reader->sum))
        return error_malformed(reader, "totals", "disagrees with the others");
    return NULL;
}

static struct error *check_header(const struct source *source)
{
    uint8_t bytes[HEADER_BYTES];
    size_t size = (size_t)min_u64(source->size, sizeof(bytes));
    TRY(source_read(source, 0, bytes, size));
    if (!starts_with_counts_magic(bytes, size))
        return error_new(ERROR_FORMAT,
                         "%s is not a counts file: it %s. `etmscope export --format counts` makes "
                         "one from a capture",
                         source->name, size ? "does not begin with " COUNTS_MAGIC : "is empty");
    struct cursor header = cursor_over(bytes + COUNTS_MAGIC_BYTES, size - COUNTS_MAGIC_BYTES);
    uint32_t version = cursor_u32(&header);
    if (version > COUNTS_FILE_VERSION)
        return error_new(ERROR_UNSUPPORTED,
                         "%s is a counts file of version %" PRIu32 ", and this etmscope reads up "
                         "to version %d. Use a newer etmscope",
                         source->name, version, COUNTS_FILE_VERSION);
    uint64_t declared = cursor_u64(&header);
    if (header.overrun || (declared > source->size && declared <= LARGEST_FILE))
        return error_new(ERROR_FORMAT, "%s is cut off after %s bytes. Copy or export it again",
                         source->name, GROUPED(source->size));
    if (declared > LARGEST_FILE)
        return error_new(ERROR_FORMAT, "%s declares %s bytes, and the limit is %s. Export it again",
                         source->name, GROUPED(declared), GROUPED(LARGEST_FILE));
    if (version == 0 || declared < HEADER_BYTES + CHECKSUM_BYTES)
        return error_new(ERROR_FORMAT, "%s has a damaged header. Copy or export it again",
                         source->name);
    if (declared < source->size)
        return error_new(ERROR_FORMAT,
                         "%s has %s bytes, but declares %s. Copy it again; to join counts files, "
                         "use `etmscope merge`",
                         source->name, GROUPED(source->size), GROUPED(declared));
    return NULL;
}

static struct error *read_source(const struct source *source, byte_vec *bytes, struct sum *sum)
{
    TRY(check_header(source));
    TRY(extent_load(&(struct extent){source, 0, source->size}, bytes));
    size_t checked = bytes->count - CHECKSUM_BYTES;
    if (crc32_z(0, bytes->items, checked) != load_u32(bytes->items + checked))
        return error_new(ERROR_FORMAT,
                         "%s is damaged: its checksum does not match. Copy or export it again",
                         source->name);
    struct cursor body = cursor_over(bytes->items + HEADER_BYTES, checked - HEADER_BYTES);
    return read_body(&(struct reader){source->name, body, sum});
}

struct error *counts_file_read(const char *path, const char *temp_dir, struct sum *sum)
{
    AUTO(source_free) struct source *source = NULL;
    TRY(source_open(path, temp_dir, starts_with_counts_magic, &source));
    byte_vec bytes = {0};
    struct error *error = read_source(source, &bytes, sum);
    VEC_FREE(&bytes);
    return error;
}
