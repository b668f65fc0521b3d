// Writes perf.data as it goes, in file form or pipe form. It knows the container, and leaves what
// attrs, records and feature sections say to its caller. All bytes are little-endian.
//
// Add every attr, then records and features in any order, then finish. A file that is never
// finished looks like that of a killed `perf record`: its records can still be read.
#pragma once

#include "auxtrace/perf_format.h"
#include "base/error.h"

#include <stdio.h>

enum perf_form {
    PERF_FORM_FILE, // needs an output that can seek, positioned at its start
    PERF_FORM_PIPE,
};

struct perf_writer;

/** Borrows @output, and @name for messages, until perf_writer_free(). */
MUST_CHECK struct error *perf_writer_new(FILE *output, const char *name, enum perf_form form,
                                         struct perf_writer **out);

/** Does not close the output. */
void perf_writer_free(struct perf_writer *writer);
DEFINE_AUTO(perf_writer_free, perf_writer)

/** Adds an event. All attrs of one file have the same @size. */
MUST_CHECK struct error *perf_writer_add_attr(struct perf_writer *writer, const void *attr,
                                              size_t size, const uint64_t *ids, size_t id_count);

/** Writes a record. @body is all that follows its 8-byte header, any trailer included. */
MUST_CHECK struct error *perf_writer_add_record(struct perf_writer *writer, uint32_t type,
                                                uint16_t misc, const void *body, size_t size);

/**
 * Writes bytes that follow the last record but lie outside its header's size, as those of AUXTRACE
 * and TRACING_DATA do. A long payload may come in parts. Padding is up to the caller.
 */
MUST_CHECK struct error *perf_writer_add_payload(struct perf_writer *writer, const void *bytes,
                                                 size_t size);

/**
 * Adds a feature section. A pipe gets it at once, as a record, so add it before the records that
 * need it. The AUXTRACE index is not the caller's to add: the writer keeps it.
 */
MUST_CHECK struct error *perf_writer_add_feature(struct perf_writer *writer, enum feature_bit bit,
                                                 const void *bytes, size_t size);

/** Writes the feature sections, completes the header and flushes the output. */
MUST_CHECK struct error *perf_writer_finish(struct perf_writer *writer);

/**
 * The same, but more may be added. Readers see the file as it is now, and whole, until the next
 * checkpoint or the finish. Each leaves as many unused bytes as the features have.
 */
MUST_CHECK struct error *perf_writer_checkpoint(struct perf_writer *writer);
