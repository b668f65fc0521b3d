#include "export/dump/record_text.h"

#include "auxtrace/perf_features.h"
#include "export/dump/header_text.h"
#include "export/dump/record_bodies.h"
#include "export/dump/sample_fields_text.h"

#include <inttypes.h>

struct record_printer {
    struct output *output;
    const struct perf_file *file;
    struct table cgroup_paths; // by ID
    struct arena storage;
};

static void write_attrs(struct output *output, const struct perf_file *file)
{
    VEC_FOR (attr, &file->attrs.attrs) {
        output_char(output, '#');
        header_text_attr(&(struct field_line){.output = output}, *attr);
        output_char(output, '\n');
    }
}

static struct error *write_features(struct output *output, const struct perf_file *file)
{
    byte_vec bytes = {0};
    struct error *error = NULL;
    for (unsigned bit = 0; bit < PERF_FEATURE_BITS; bit++) {
        if (!file->features[bit].source)
            continue;
        error = perf_file_load_feature(file, bit, &bytes);
        if (error)
            break;
        output_char(output, '#');
        header_text_feature(&(struct field_line){.output = output}, bit,
                            cursor_over(bytes.items, bytes.count));
        output_char(output, '\n');
    }
    VEC_FREE(&bytes);
    return error;
}

static void write_origin(struct output *output, uint16_t misc, const struct record_origin *origin)
{
    static const char *const modes[MISC_MODE_MASK + 1] = {
        [MISC_MODE_KERNEL] = "kernel",         [MISC_MODE_USER] = "user",
        [MISC_MODE_HYPERVISOR] = "hypervisor", [MISC_MODE_GUEST_KERNEL] = "guest-kernel",
        [MISC_MODE_GUEST_USER] = "guest-user",
    };
    if (misc)
        output_printf(output, " misc=0x%x", misc);
    if (modes[misc & MISC_MODE_MASK])
        output_printf(output, " %s", modes[misc & MISC_MODE_MASK]);
    if (origin->attr)
        output_printf(output, " event=%zu", origin->attr->index);
    if (origin->tid != -1)
        output_printf(output, " pid=%" PRId32 " tid=%" PRId32, origin->pid, origin->tid);
    if (origin->cpu != -1)
        output_printf(output, " cpu=%" PRId32, origin->cpu);
    if (origin->time)
        output_printf(output, " time=%" PRIu64 ".%09" PRIu64, origin->time / NS_PER_SECOND,
                      origin->time % NS_PER_SECOND);
}

static void write_heading(const struct record_printer *printer, const struct perf_record *record,
                          const struct record_origin *origin)
{
    struct output *output = printer->output;
    const char *name = record_type_name(record->type);
    // A + marks an offset in decompressed bytes, or in another file of a directory.
    const char *mark = record->place.source == printer->file->source ? "" : "+";
    output_printf(output, "%s0x%" PRIx64 " ", mark, record->place.offset);
    if (name)
        output_string(output, name);
    else
        output_printf(output, "UNKNOWN(%" PRIu32 ")", record->type);
    output_printf(output, " [size=%" PRIu64, record->place.size);
    if (name)
        write_origin(output, record->misc, origin);
    output_char(output, ']');
}

static struct error *write_cgroup(struct record_printer *printer, struct field_line *line,
                                  struct cursor *body)
{
    uint64_t id = cursor_u64(body);
    const char *path = cursor_string(body);
    if (body->overrun)
        return NULL;
    field_unsigned(line, "cgroup", id);
    output_char(line->output, ' ');
    output_text(line->output, path);
    char *copy = arena_copy(&printer->storage, path, strlen(path));
    TRY_ALLOC(copy && table_put(&printer->cgroup_paths, id, 0, copy));
    return NULL;
}

static void write_sample(const struct record_printer *printer, struct field_line *line,
                         const struct perf_attr *attr, struct cursor *body)
{
    struct perf_sample sample;
    if (!attr)
        field_bytes(line, "bytes", *body);
    else if (perf_sample_parse(*body, attr, &sample))
        sample_fields_text(line, attr, &sample,
                           table_get(&printer->cgroup_paths, sample.cgroup, 0));
    else
        body->overrun = true;
}

static struct error *write_record(void *context, const struct perf_record *record)
{
    struct record_printer *printer = context;
    const struct attr_list *attrs = &printer->file->attrs;
    struct record_origin origin = perf_record_origin(record, attrs);
    write_heading(printer, record, &origin);

    struct field_line line = {.output = printer->output};
    struct cursor body = record->body;
    record_body_text(&line, record->type, record->misc, &body);
    if (record->type == RECORD_SAMPLE)
        write_sample(printer, &line, origin.attr, &body);
    else if (record->type == RECORD_READ && origin.attr)
        sample_fields_text_counters(&line, origin.attr->read_format, &body);
    else if (record->type == RECORD_CGROUP)
        TRY(write_cgroup(printer, &line, &body));
    else if (record->type == RECORD_ATTR && attrs->attrs.count)
        header_text_attr(&line, *VEC_LAST(&attrs->attrs)); // the walk has just added it
    output_string(printer->output, body.overrun ? " (too short for its fields)\n" : "\n");
    return printer->output->failure ? output_flush(printer->output) : NULL;
}

struct error *record_text_write(struct output *output, struct perf_file *file)
{
    // A pipe has neither attrs nor features yet: they come as records.
    TRY(perf_features_name_attrs(file));
    write_attrs(output, file);
    TRY(write_features(output, file));

    struct record_printer printer = {.output = output, .file = file};
    struct error *error = perf_file_walk(file, write_record, &printer);
    table_free(&printer.cgroup_paths);
    arena_free(&printer.storage);
    return error;
}
