// Which KVM guest does a thread talk to? Follows sched:sched_waking from it until a thread that was
// woken does the goal, which is kvm:kvm_exit unless the user names another event.
//
// An event in a hard or soft interrupt or an NMI is not the work of the thread that it interrupted,
// and is ignored. Threads go by the TIDs in the payloads, never by their names.
#pragma once

#include "analysis/guests/wake_chain.h"
#include "timeline/capture.h"
#include "timeline/event.h"
#include "tracepoint/fields.h"

#define WAKING_EVENT "sched:sched_waking"
#define GUEST_EXIT_EVENT "kvm:kvm_exit"

/** The bits of common_flags for a hard interrupt, a soft one and an NMI. */
enum {
    INTERRUPT_FLAGS = 0x08 | 0x10 | 0x40
};

struct guest_question {
    int32_t from;
    const char *goal; // "system:name"
    int32_t observer; // a thread that never joins, since it only watches; or 0
};

/** An event that the search reads. */
struct watched_event {
    bool exists;
    uint64_t id;
    struct tracepoint_field flags;
    struct tracepoint_field tid;
};

struct guest_search {
    struct guest_question question;
    struct watched_event waking;
    struct tracepoint_field woken_tid;
    struct watched_event goal;
    struct wake_chain chain;

    const struct wake_link *answer; // NULL until there is one
    uint64_t answer_time;
    struct task answer_task;

    // To say why there is no answer.
    uint64_t wakings;         // that members made
    uint64_t ignored_wakings; // in interrupts, while a member ran
    uint64_t goals;           // by any thread
    uint64_t malformed;       // payloads too short for their fields
};

/** Fills a zeroed @search. @formats may be NULL, and must outlive it. */
MUST_CHECK struct error *guest_search_init(struct guest_search *search,
                                           const struct guest_question *question,
                                           struct tracepoint_formats *formats);

/** Takes any recorded sample, in time order. */
MUST_CHECK struct error *guest_search_take(struct guest_search *search, const struct event *event);

/** For a caller that wants the threads which members start to join too. */
MUST_CHECK struct error *guest_search_take_fork(struct guest_search *search, uint64_t time,
                                                const struct task *parent, int32_t child_tid);

/** Takes all of a capture's. */
MUST_CHECK struct error *guest_search_read(struct guest_search *search,
                                           const struct capture *capture);

/** Says why there is no answer. */
void guest_search_explain(const struct guest_search *search, note_list *notes);

void guest_search_free(struct guest_search *search);
