// A choice of the running kernel's tracepoints, described as a capture would describe them.
#pragma once

#include "auxtrace/perf_attr.h"
#include "tracepoint/formats.h"
#include "tracepoint/tracing_data.h"

/** A zeroed one is empty. */
struct selection {
    VEC(struct perf_attr) attrs; // `config` is the format's ID, and `name` is "system:event"
    format_text_list formats;    // of each attr
    struct table places_by_id;   // one more than the index in `attrs`
    struct arena storage;
};

/** Adds the event "system:event". One that the kernel lacks is an ERROR_USAGE. */
MUST_CHECK struct error *selection_add(struct selection *selection, const char *name);

/**
 * Adds the events that match any of @patterns, which commas separate. A pattern is "system:event"
 * or "event", with globs. One that matches nothing is an error that gives the nearest names.
 */
MUST_CHECK struct error *selection_add_matches(struct selection *selection, const char *patterns);

/** The attr of the format @id, or NULL. */
static inline const struct perf_attr *selection_find(const struct selection *selection, uint64_t id)
{
    size_t place = table_get_number(&selection->places_by_id, id, 0);
    return place ? &selection->attrs.items[place - 1] : NULL;
}

/** Writes the path of an event's @file, relative to an instance. */
void event_file_path(const char *name, const char *file, char *path, size_t size);

/** Appends the formats, and the lines of @kallsyms, in the form of perf's TRACING_DATA. */
void selection_pack_tracing_data(const struct selection *selection, struct cursor kallsyms,
                                 struct packer *bytes);

MUST_CHECK struct error *selection_parse_formats(const struct selection *selection,
                                                 struct tracepoint_formats **out);

void selection_free(struct selection *selection);
