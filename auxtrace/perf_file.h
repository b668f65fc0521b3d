// A perf.data file, in file, pipe or directory form, by perf or simpleperf: its attrs, its feature
// sections and its records.
// It reads as much of a damaged file as is whole, and says in a note what is not.
#pragma once

#include "auxtrace/perf_folder.h"
#include "auxtrace/perf_unwrap.h"

struct perf_file {
    struct source *source;
    bool is_pipe;
    bool is_cut_off;
    struct extent records;
    // In pipe form these two fill up as perf_file_walk() meets their records.
    struct attr_list attrs;
    struct extent features[PERF_FEATURE_BITS]; // with no source where absent
    note_list *notes;
    struct perf_folder folder;
    struct unwrapper unwrapper;
};

/** Reads the header and attrs only. @temp_dir and @notes must outlive the file. */
MUST_CHECK struct error *perf_file_open(const char *path, const char *temp_dir, note_list *notes,
                                        struct perf_file **out);

/** The same, for a file that messages are to call @name, unless that is NULL. */
MUST_CHECK struct error *perf_file_open_as(const char *path, const char *name, const char *temp_dir,
                                           note_list *notes, struct perf_file **out);

/**
 * Calls @visit for each record, in file order, and stops at its first error. Call it once.
 * Compressed and split records are replaced by those within them. A record's `place` and `payload`
 * can be read for as long as the file is open; for trace, trust the size of `payload`.
 */
MUST_CHECK struct error *perf_file_walk(struct perf_file *file, record_visitor_fn *visit,
                                        void *context);

/** Loads a feature section into @bytes, which is left empty if the file has none. */
MUST_CHECK struct error *perf_file_load_feature(const struct perf_file *file, unsigned bit,
                                                byte_vec *bytes);

void perf_file_free(struct perf_file *file);
DEFINE_AUTO(perf_file_free, perf_file)

/** For the walk, which in pipe form reads what is otherwise in the header. */
struct error *perf_file_bad_header(const struct perf_file *file, const char *part);
MUST_CHECK struct error *perf_file_check_room(const struct perf_file *file, uint64_t more_attrs,
                                              uint64_t more_ids);
