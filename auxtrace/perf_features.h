// What the feature sections of a perf.data file say. Read them after perf_file_walk(), since a
// pipe brings them as records. A section that is absent or damaged says nothing.
#pragma once

#include "auxtrace/perf_file.h"
#include "auxtrace/perf_sideband.h"

/** About the recording machine. The strings live as long as the file, and are NULL if unknown. */
struct recording_facts {
    const char *hostname;
    const char *os_release;
    const char *arch;
    const char *perf_version;
    const char *command_line;
};

MUST_CHECK struct error *perf_features_read_facts(struct perf_file *file,
                                                  struct recording_facts *facts);

/** Fills in the names of the file's attrs. */
MUST_CHECK struct error *perf_features_name_attrs(struct perf_file *file);

typedef struct error *build_id_visitor_fn(void *context, const struct build_id_record *entry);

MUST_CHECK struct error *perf_features_visit_build_ids(const struct perf_file *file,
                                                       build_id_visitor_fn *visit, void *context);

/** A feature's string: a length, then that many bytes with a NUL among them. */
static inline const char *feature_read_string(struct cursor *section)
{
    struct cursor field = cursor_split(section, cursor_u32(section));
    return cursor_string(&field);
}
