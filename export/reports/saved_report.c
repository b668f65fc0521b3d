#include "export/reports/saved_report.h"

#include "base/text.h"
#include "export/json_file.h"
#include "export/reports/info.h"

#include <inttypes.h>

#define REMEDY "Make the baseline with `etmscope report --format json`"

void saved_report_add_losses(struct json_object *document, const struct losses *losses)
{
    json_add_count(document, "lost_records", losses->lost_records);
    json_add_count(document, "malformed_records", losses->malformed_records);
    json_add_bool(document, "cut_off", losses->is_cut_off);
    json_add_bool(document, "snapshot", losses->is_snapshot);
    if (losses->is_filtered)
        json_add_bool(document, "filtered_counts", true);
    if (losses->missing_binaries)
        json_add_count(document, "missing_binaries", losses->missing_binaries);
}

void saved_report_add_what_is_lacking(struct json_object *document, const struct capture *capture,
                                      const struct tally *tally)
{
    info_add_gaps(document, tally);
    struct losses losses = losses_of(capture, tally);
    saved_report_add_losses(document, &losses);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(json_object_get_string(*(struct json_object *const *)a),
                  json_object_get_string(*(struct json_object *const *)b));
}

static void add_name_filter(struct json_object *filters, const char *key, const name_list *names)
{
    struct json_object *list = names->count ? json_add_array(filters, key) : NULL;
    if (!list)
        return;
    VEC_FOR (name, names)
        json_add_text(list, NULL, *name);
    json_object_array_sort(list, compare_strings);
}

/** IDs and times differ from one recording to the next, so only their use is kept. */
static void add_interval_filter(struct json_object *filters, const char *key,
                                const interval_list *intervals)
{
    if (intervals->count)
        json_add_bool(filters, key, true);
}

void saved_report_add_filters(struct json_object *document, const struct filter *filter)
{
    struct json_object *filters = json_add_object(document, "filters");
    add_name_filter(filters, "comms", &filter->comms);
    add_name_filter(filters, "cgroup", &filter->cgroups);
    add_name_filter(filters, "dsos", &filter->dsos);
    add_name_filter(filters, "symbols", &filter->symbols);
    add_interval_filter(filters, "tid", &filter->tids);
    add_interval_filter(filters, "pid", &filter->pids);
    add_interval_filter(filters, "cpu", &filter->cpus);
    add_interval_filter(filters, "time", &filter->times);
}

/** Keeps the first fault, and gives zeros after it, so that its user checks once. */
struct reader {
    const char *name;
    struct error *error;
};

static struct json_object *read_member(struct reader *reader, struct json_object *object,
                                       const char *key, enum json_type type)
{
    struct json_object *value = NULL;
    if (reader->error)
        return NULL;
    if (!json_object_object_get_ex(object, key, &value))
        reader->error =
            error_new(ERROR_FORMAT, "%s lacks the key \"%s\". " REMEDY, reader->name, key);
    else if (!json_object_is_type(value, type) ||
             (type == json_type_int && json_object_get_int64(value) < 0))
        reader->error = error_new(ERROR_FORMAT, "%s: \"%s\" is %.40s, which is no %s. " REMEDY,
                                  reader->name, key, json_object_to_json_string(value),
                                  type == json_type_int ? "count" : json_type_to_name(type));
    return reader->error ? NULL : value;
}

static uint64_t read_count(struct reader *reader, struct json_object *object, const char *key)
{
    return json_object_get_uint64(read_member(reader, object, key, json_type_int));
}

static bool read_bool(struct reader *reader, struct json_object *object, const char *key)
{
    return json_object_get_boolean(read_member(reader, object, key, json_type_boolean));
}

static const char *read_string(struct reader *reader, struct json_object *object, const char *key)
{
    return json_object_get_string(read_member(reader, object, key, json_type_string));
}

/** Reasons that a later release adds count too. */
static uint64_t read_gaps(struct reader *reader, struct json_object *document)
{
    struct json_object *gaps = read_member(reader, document, "gaps", json_type_object);
    if (!gaps)
        return 0;
    uint64_t total = 0;
    struct json_object_iter entry;
    json_object_object_foreachC(gaps, entry) total =
        add_saturating(total, read_count(reader, gaps, entry.key));
    return total;
}

static struct error *read_totals(const char *name, struct json_object *document,
                                 struct measurement *measurement)
{
    struct reader reader = {.name = name};
    uint64_t version = read_count(&reader, document, "version");
    if (version > JSON_FORMAT_VERSION)
        return error_new(ERROR_UNSUPPORTED,
                         "%s is a report of version %" PRIu64 ", and this etmscope reads version "
                         "%d. Use a newer etmscope, or make the baseline again with this one",
                         name, version, JSON_FORMAT_VERSION);
    measurement->user_instructions = read_count(&reader, document, "user_instructions");
    measurement->instructions = read_count(&reader, document, "instructions");
    struct losses *losses = &measurement->losses;
    losses->gaps = read_gaps(&reader, document);
    losses->lost_records = read_count(&reader, document, "lost_records");
    losses->malformed_records = read_count(&reader, document, "malformed_records");
    losses->is_cut_off = read_bool(&reader, document, "cut_off");
    losses->is_snapshot = read_bool(&reader, document, "snapshot");
    if (json_object_object_get(document, "filtered_counts"))
        losses->is_filtered = read_bool(&reader, document, "filtered_counts");
    if (json_object_object_get(document, "missing_binaries"))
        losses->missing_binaries = read_count(&reader, document, "missing_binaries");
    return reader.error;
}

static struct error *require_filters(const char *name, struct json_object *document,
                                     const struct filter *filter)
{
    struct reader reader = {.name = name};
    struct json_object *saved = read_member(&reader, document, "filters", json_type_object);
    TRY(reader.error);
    struct json_object *holder = json_object_new_object();
    saved_report_add_filters(holder, filter);
    struct json_object *used = json_object_object_get(holder, "filters");
    struct error *error = NULL;
    if (!json_object_equal(saved, used))
        error =
            error_new(ERROR_USAGE,
                      "%s was made with the filters %s, and now they are %s. Counts compare "
                      "only under the same filters",
                      name, json_object_to_json_string_ext(saved, JSON_C_TO_STRING_NOSLASHESCAPE),
                      json_object_to_json_string_ext(used, JSON_C_TO_STRING_NOSLASHESCAPE));
    json_object_put(holder);
    return error;
}

static struct error *read_row(const char *name, struct json_object *row,
                              struct measurement *measurement)
{
    if (!json_object_object_get_ex(row, "dso", NULL) ||
        !json_object_object_get_ex(row, "sym", NULL))
        return error_new(
            ERROR_FORMAT,
            "%s: its rows lack \"dso\" or \"sym\", so symbols cannot be compared. " REMEDY
            ", with no --sort or with `--sort dso,sym`",
            name);
    struct reader reader = {.name = name};
    struct symbol_count count = {0};
    count.binary = read_string(&reader, row, "dso");
    count.symbol = read_string(&reader, row, "sym");
    count.instructions = read_count(&reader, row, "instructions");
    count.user_instructions = read_count(&reader, row, "user_instructions");
    TRY(reader.error);
    return measurement_add(measurement, count);
}

static struct error *read_rows(const char *name, struct json_object *document,
                               struct measurement *measurement)
{
    struct reader reader = {.name = name};
    struct json_object *rows = read_member(&reader, document, "rows", json_type_array);
    TRY(reader.error);
    for (size_t i = 0; i < json_object_array_length(rows); i++)
        TRY(read_row(name, json_object_array_get_idx(rows, i), measurement));

    // A symbol whose row was left out would read as new.
    uint64_t sum = 0;
    VEC_FOR (count, &measurement->symbols)
        sum = add_saturating(sum, count->instructions);
    if (sum != measurement->instructions)
        return error_new(ERROR_FORMAT,
                         "%s: its rows add up to %s instructions, not to its total of %s. " REMEDY
                         ", with every row",
                         name, GROUPED(sum), GROUPED(measurement->instructions));
    return NULL;
}

struct error *saved_report_read(const struct source *source, const struct saved_report_needs *needs,
                                struct measurement *measurement)
{
    struct json_object *document = NULL;
    TRY(json_file_read(source, &document));
    struct error *error = read_totals(source->name, document, measurement);
    if (!error)
        error = require_filters(source->name, document, needs->filter);
    if (!error && needs->wants_symbols)
        error = read_rows(source->name, document, measurement);
    json_object_put(document);
    return error;
}
