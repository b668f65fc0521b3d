// The interface behind which the two engines stand, for ETMv4 and ETE. An engine sees the elements
// from a sync point up to the next loss of sync, and adds what they mean to the flow.
#pragma once

#include "decoder/flow.h"

struct engine {
    /** Starts on @input, which outlives the run. */
    struct error *(*begin)(struct engine *engine, const struct decoder_input *input,
                           struct flow *flow);
    /** False if @element makes no sense where it stands. */
    bool (*take)(struct engine *engine, const struct element *element);
    /** Drops the output of everything before the byte at @offset. */
    void (*hand_over)(struct engine *engine, size_t offset);
    /** Adds all that is certain to the flow, and forgets the rest. */
    void (*stop)(struct engine *engine);
    void (*free)(struct engine *engine);
    /** Set by begin(), if it has one that takes elements as they come, and atoms joined. */
    struct walker *direct_walker;
};

/** These return NULL if there is no memory. */
struct engine *fast_engine_new(void);
struct engine *opencsd_engine_new(void);

/** Decodes ETMv3 or PTM, which only OpenCSD can, after begin(). */
void opencsd_engine_decode_legacy(struct engine *engine);
