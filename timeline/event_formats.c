#include "timeline/event_formats.h"

#include "tracepoint/tracing_data.h"

#include <inttypes.h>
#include <stdio.h>

static struct error *add_tracing_data(struct capture *capture, const struct perf_file *file,
                                      byte_vec *bytes)
{
    TRY(perf_file_load_feature(file, FEATURE_TRACING_DATA, bytes));
    if (bytes->count == 0)
        return NULL;
    struct cursor added = cursor_over(bytes->items, bytes->count);
    struct tracing_data parts = {0};
    bool is_whole = false;
    struct error *error = tracing_data_split(added, &parts, &is_whole);
    tracing_data_free(&parts);
    TRY(error);
    if (!is_whole)
        notes_add(&capture->notes, "%s: its tracepoint formats are damaged", file->source->name);
    if (capture->tracing_data.count == 0) {
        TRY_ALLOC(byte_vec_append(&capture->tracing_data, added.at, added.left));
        return NULL;
    }
    bool clashes = false;
    TRY(tracing_data_join(&capture->tracing_data, added, &clashes));
    if (clashes)
        return error_new(ERROR_UNSUPPORTED,
                         "%s and %s have different tracepoints under one ID, so they are not of "
                         "one boot of one machine; read each on its own",
                         capture->name, file->source->name);
    return NULL;
}

struct error *event_formats_add_file(struct capture *capture, struct perf_file *file)
{
    VEC_FOR (attr, &file->attrs.attrs) {
        (*attr)->index = capture->attrs.count;
        TRY_ALLOC(VEC_PUSH(&capture->attrs, *attr));
    }
    byte_vec bytes = {0};
    struct error *error = add_tracing_data(capture, file, &bytes);
    VEC_FREE(&bytes);
    return error;
}

/** Goes by the list that a recorder left among the formats, and else by the kernel's symbols. */
static const char *name_function(void *context, uint64_t address, uint64_t *start)
{
    const struct capture *capture = context;
    const struct kallsym *listed = kallsyms_function_at(&capture->listed_functions, address);
    if (listed) {
        *start = listed->address;
        return listed->name;
    }
    const struct map *map =
        machine_find_map(capture->machine, NULL, true, address, capture->last_time);
    const struct symbol *symbol = map_symbol_at(map, address);
    if (!symbol)
        return NULL;
    *start = map_address_of(map, symbol->start);
    return symbol->name;
}

static struct error *parse_formats(struct capture *capture)
{
    struct cursor bytes = cursor_over(capture->tracing_data.items, capture->tracing_data.count);
    bool is_whole = false; // damage has been noted for each file
    TRY(tracepoint_formats_parse(bytes, &capture->formats, &is_whole));
    TRY(tracepoint_formats_set_namer(capture->formats, name_function, capture));

    struct tracing_data parts = {0};
    struct error *error = tracing_data_split(bytes, &parts, &is_whole);
    struct cursor lines = parts.kallsyms;
    tracing_data_free(&parts);
    TRY(error);
    struct kallsyms *listed = &capture->listed_functions;
    TRY_ALLOC(!lines.left ||
              (text_file_set(&listed->text, lines.at, lines.left) && kallsyms_parse(listed)));
    return NULL;
}

/** For a file that has lost its event names, or never had them. */
static struct error *make_up_name(struct capture *capture, struct perf_attr *attr)
{
    char name[128];
    if (attr->type == ATTR_TYPE_HARDWARE && attr->config <= HARDWARE_INSTRUCTIONS)
        snprintf(name, sizeof(name), "%s", attr->config ? "instructions" : "cycles");
    else if (attr->type == ATTR_TYPE_SOFTWARE && attr->config == SOFTWARE_DUMMY)
        snprintf(name, sizeof(name), "dummy");
    else if (attr == capture->trace_attr)
        snprintf(name, sizeof(name), "cs_etm//");
    else if (attr->type != ATTR_TYPE_TRACEPOINT ||
             !tracepoint_formats_name(capture->formats, attr->config, name, sizeof(name)))
        snprintf(name, sizeof(name), "%s:%#" PRIx64,
                 attr->type == ATTR_TYPE_TRACEPOINT ? "tracepoint" : "event", attr->config);
    TRY_ALLOC(attr->name = arena_copy(&capture->file->attrs.storage, name, strlen(name)));
    return NULL;
}

struct error *event_formats_finish(struct capture *capture)
{
    if (capture->tracing_data.count)
        TRY(parse_formats(capture));
    VEC_FOR (attr, &capture->attrs) {
        if (!(*attr)->name)
            TRY(make_up_name(capture, *attr));
        if ((*attr)->sample_type & ~(uint64_t)SAMPLE_KNOWN_BITS)
            notes_add(&capture->notes,
                      "samples of %s have fields that this etmscope does not know (sample_type "
                      "%#" PRIx64 "); those after the payload may be misread",
                      (*attr)->name, (*attr)->sample_type);
    }
    return NULL;
}
