// The decoder's host: turns each context into a thread and its view of code at the time, and
// addresses in that view into bytes.
#pragma once

#include "timeline/clock.h"
#include "timeline/event.h"
#include "timeline/guests.h"

struct scope {
    int32_t pid;
    int32_t tid;
    const struct thread *thread; // may be NULL
    enum privilege privilege;
    bool may_be_kernel; // the protocol gives no exception level, so the address decides
    bool is_ambiguous;  // the TID was reused at a time that cannot be told from the trace's
    struct map_view view;
    struct map_view kernel_view;
    struct scope *sibling; // another of the same TID
};

/** A zeroed one is ready for scopes_begin(). */
struct scopes {
    const struct capture *capture;
    const struct clock *clock;
    const struct stream *stream;
    const struct stream_place *place;
    struct guests guests;
    struct table by_tid;
    struct arena storage;
};

/** Ends the scopes given out so far, and returns a host for @stream. Its origins are maps. */
struct decoder_host scopes_begin(struct scopes *scopes, const struct capture *capture,
                                 const struct clock *clock, const struct stream *stream);

void scopes_free(struct scopes *scopes);
