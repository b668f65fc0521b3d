// Pairs the entries of system calls with their exits, thread by thread, from events in time order.
//
// Every call ends once: with its exit, or without, when its thread ends or enters another call,
// when events are lost, or at the finish. An exit whose entry was not seen is a call too.
#pragma once

#include "analysis/syscalls/call.h"
#include "analysis/syscalls/choice.h"
#include "analysis/syscalls/process_abi.h"
#include "timeline/filter.h"
#include "tracepoint/formats.h"

/** A call is valid only until its listener returns. Those that are not wanted come too. */
struct call_listener {
    void *context;
    struct error *(*on_entry)(void *context, const struct call *call);
    struct error *(*on_end)(void *context, const struct call *call);
    /** A sample that passes the filters and is no part of a call, or is too short to be. */
    struct error *(*on_other)(void *context, const struct event *event, bool is_malformed);
};

/** What these point at must outlive the tracker. */
struct tracker_options {
    enum syscall_abi abi; // the kernel's
    struct tracepoint_formats *formats;
    const name_choice *choice;
    const struct filter *filter;
    bool lacks_closes; // so a descriptor's name could outlive it, and none is given
    struct program_source programs;
    struct call_listener listener;
};

struct tracker;

MUST_CHECK struct error *tracker_new(const struct tracker_options *options, struct tracker **out);
void tracker_free(struct tracker *tracker);

/** Takes an EVENT_RECORDED. */
MUST_CHECK struct error *tracker_take(struct tracker *tracker, const struct event *event);

/** @child, if it is a process, starts with the descriptors and the ABI of @parent_pid. */
MUST_CHECK struct error *tracker_take_fork(struct tracker *tracker, int32_t parent_pid,
                                           int32_t child);

MUST_CHECK struct error *tracker_take_thread_end(struct tracker *tracker, int32_t tid);

/** Ends every call and forgets every descriptor, since what was lost may have been theirs. */
MUST_CHECK struct error *tracker_take_loss(struct tracker *tracker);

/** Names a descriptor that was open before the first event. */
MUST_CHECK struct error *tracker_name_descriptor(struct tracker *tracker, int32_t pid,
                                                 uint32_t number, const char *name,
                                                 bool closes_on_exec);

/** The oldest wanted call that was entered by @time and has not ended, once only. Or NULL. */
const struct call *tracker_announce(struct tracker *tracker, uint64_t time);

MUST_CHECK struct error *tracker_finish(struct tracker *tracker);

/** By thread, CPU and time. */
bool tracker_passes(const struct tracker *tracker, const struct event *event);
