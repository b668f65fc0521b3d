// Prints samples as a sample_printer does, but has the timeline's workers make the text. The thread
// that merges only notes what each line is made from, and writes finished pages in order.
#pragma once

#include "export/script/sample_text.h"
#include "timeline/sampler.h"
#include "timeline/workers.h"

struct sample_queue;

/** Whether the text of a branch or an instruction follows from the sample alone. */
bool sample_queue_can_serve(const struct sample_printer *printer);

/** Until the queue is freed, nothing else may use @printer or its output. */
MUST_CHECK struct error *sample_queue_new(const struct sample_printer *printer,
                                          struct workers *workers, struct sample_queue **out);

/** A failure is left in the output. */
void sample_queue_add(struct sample_queue *queue, const struct sample *sample);

/** Adds the inner branches that @sampler has next, if any, at a fraction of the cost. */
void sample_queue_add_branches(struct sample_queue *queue, struct sampler *sampler);

/** Writes what is left. */
void sample_queue_free(struct sample_queue *queue);
