// The rules by which further perf.data files of the same run join a capture: which files may, and
// which of their records count. They bring samples, and whatever the files before them lack.
#pragma once

#include "timeline/capture.h"
#include "timeline/history.h"

/** Opens those of @options. If one of them has the trace, it changes places with the main file. */
MUST_CHECK struct error *merged_files_open(struct capture *capture,
                                           const struct capture_options *options);

/** What the files that have been read so far tell. A zeroed one is empty. */
struct merge_filter {
    struct table known_tids;
    bool has_switches;
};

/** Call it before each merged file. */
MUST_CHECK struct error *merge_filter_update(struct merge_filter *filter,
                                             const struct history *history);

/** Whether a merged file's @record adds something. Two FORKs of one thread would make two. */
bool merge_filter_keeps(const struct merge_filter *filter, const struct perf_record *record);

void merge_filter_free(struct merge_filter *filter);

/** What walking one file has shown. */
struct file_summary {
    bool has_trace;
    uint64_t first_time; // 0 if it has no record with a time
    uint64_t last_time;
};

/** Refuses a @file that cannot share a timeline with the main one, and notes what is doubtful. */
MUST_CHECK struct error *merged_file_check(struct capture *capture, struct perf_file *file,
                                           const struct file_summary *summary);
