// A tracefs instance of our own: a set of ring buffers and switches that no other tracer shares.
// This is the one file that uses libtracefs. It reads the top-level instance, and never writes it.
#pragma once

#include "base/error.h"
#include "base/notes.h"

struct instance;

/** Makes one that is switched off and runs on perf's clock. Mounts tracefs if it must and may. */
MUST_CHECK struct error *instance_new(uint64_t buffer_bytes_per_cpu, struct instance **out);

/** Removes it from tracefs, which works only once all its files are closed. */
void instance_free(struct instance *instance);

/** Its folder. */
const char *instance_path(const struct instance *instance);

/** Adds @text to the control @file, such as "tracing_on". */
MUST_CHECK struct error *instance_write(struct instance *instance, const char *file,
                                        const char *text);

/** The text of a file at the top of tracefs, or NULL. The caller frees it. */
char *instance_read_shared(const char *file);

/** Removes the instances of etmscope processes that have ended, and says what it did in @notes. */
MUST_CHECK struct error *instance_remove_abandoned(note_list *notes);
