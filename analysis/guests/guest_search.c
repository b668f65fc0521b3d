#include "analysis/guests/guest_search.h"

#include "base/text.h"
#include "timeline/recorded.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SYSTEM_NAME_SIZE = 128
};

static struct watched_event watch(struct tracepoint_formats *formats, const char *full_name)
{
    struct watched_event event = {0};
    size_t length = strcspn(full_name, ":");
    char system[SYSTEM_NAME_SIZE];
    snprintf(system, sizeof(system), "%.*s", (int)length, full_name);
    event.exists =
        full_name[length] && tracepoint_find_id(formats, system, full_name + length + 1, &event.id);
    if (!event.exists)
        return event;
    event.flags = tracepoint_field_find(formats, event.id, "common_flags");
    event.tid = tracepoint_field_find(formats, event.id, "common_pid");
    return event;
}

struct error *guest_search_init(struct guest_search *search, const struct guest_question *question,
                                struct tracepoint_formats *formats)
{
    search->question = *question;
    search->waking = watch(formats, WAKING_EVENT);
    search->goal = watch(formats, question->goal);
    if (search->waking.exists)
        search->woken_tid = tracepoint_field_find(formats, search->waking.id, "pid");
    return wake_chain_add(&search->chain,
                          &(struct wake_link){.kind = LINK_FIRST, .tid = question->from});
}

/** Who did an event. */
struct deed {
    const struct wake_link *doer; // NULL unless it is a member
    bool is_in_interrupt;
};

/** False if @sample is not one of @watched, or is too short. */
static bool read_deed(struct guest_search *search, const struct watched_event *watched,
                      const struct recorded_sample *sample, struct deed *deed)
{
    if (!watched->exists || sample->attr->type != ATTR_TYPE_TRACEPOINT ||
        sample->attr->config != watched->id)
        return false;
    uint64_t flags = 0;
    uint64_t tid = 0;
    if (!tracepoint_field_number(&watched->flags, sample->fields.raw, &flags) ||
        !tracepoint_field_number(&watched->tid, sample->fields.raw, &tid)) {
        search->malformed++;
        return false;
    }
    *deed = (struct deed){wake_chain_find(&search->chain, (int32_t)tid), flags & INTERRUPT_FLAGS};
    return true;
}

static void take_goal(struct guest_search *search, const struct event *event, struct deed deed)
{
    if (deed.is_in_interrupt)
        return;
    search->goals++;
    if (!deed.doer || deed.doer->kind != LINK_WOKEN)
        return;
    search->answer = deed.doer;
    search->answer_time = event->time;
    search->answer_task = event->task;
}

static struct error *take_waking(struct guest_search *search, const struct event *event,
                                 struct deed deed)
{
    uint64_t woken = 0;
    if (!tracepoint_field_number(&search->woken_tid, event->recorded->fields.raw, &woken)) {
        search->malformed++;
        return NULL;
    }
    int32_t tid = (int32_t)woken;
    // A thread that wakes itself has only changed its mind about sleeping.
    if (!deed.doer || tid == deed.doer->tid || tid == search->question.observer)
        return NULL;
    if (deed.is_in_interrupt) {
        search->ignored_wakings++;
        return NULL;
    }
    search->wakings++;
    return wake_chain_add(&search->chain, &(struct wake_link){LINK_WOKEN, tid, event->time,
                                                              deed.doer, event->task.comm});
}

struct error *guest_search_take(struct guest_search *search, const struct event *event)
{
    struct deed deed;
    if (!search->answer && read_deed(search, &search->goal, event->recorded, &deed))
        take_goal(search, event, deed);
    if (!search->answer && read_deed(search, &search->waking, event->recorded, &deed))
        return take_waking(search, event, deed);
    return NULL;
}

struct error *guest_search_take_fork(struct guest_search *search, uint64_t time,
                                     const struct task *parent, int32_t child_tid)
{
    if (child_tid == search->question.from)
        return NULL;
    wake_chain_forget(&search->chain, child_tid);
    struct wake_link link = {LINK_FORKED, child_tid, time,
                             wake_chain_find(&search->chain, parent->tid), parent->comm};
    return link.cause ? wake_chain_add(&search->chain, &link) : NULL;
}

struct reading {
    struct guest_search *search;
    const struct machine *machine;
};

static struct error *take_sample(void *context, const struct event *event)
{
    const struct reading *reading = context;
    struct guest_search *search = reading->search;
    const struct wake_link *link = wake_chain_find(&search->chain, event->task.tid);
    if (link && link->kind != LINK_FIRST) {
        const struct thread *thread = machine_find_thread(reading->machine, link->tid, event->time);
        if (thread && thread->born > link->time) // the TID has been used again
            wake_chain_forget(&search->chain, link->tid);
    }
    return guest_search_take(search, event);
}

struct error *guest_search_read(struct guest_search *search, const struct capture *capture)
{
    return recorded_visit_samples(capture, take_sample,
                                  &(struct reading){search, capture->machine});
}

void guest_search_explain(const struct guest_search *search, note_list *notes)
{
    const struct guest_question *question = &search->question;
    if (!search->waking.exists || !search->goal.exists) {
        notes_add(notes,
                  "no answer: %s was not recorded. Record with `perf record -a -e " WAKING_EVENT
                  " -e %s`",
                  search->waking.exists ? question->goal : WAKING_EVENT, question->goal);
        return;
    }
    if (search->wakings == 0)
        notes_add(notes, "no answer: thread %" PRId32 " woke no other thread", question->from);
    else
        notes_add(notes,
                  "no answer: %s wake-up%s led on from thread %" PRId32
                  ", but no thread that was woken then did %s",
                  GROUPED(search->wakings), plural_s(search->wakings), question->from,
                  question->goal);
    if (search->ignored_wakings)
        notes_add(notes, "ignored: %s wake-up%s made in interrupts",
                  GROUPED(search->ignored_wakings), plural_s(search->ignored_wakings));
    if (search->goals == 0)
        notes_add(notes, "no thread at all was seen to do %s", question->goal);
}

void guest_search_free(struct guest_search *search)
{
    wake_chain_free(&search->chain);
}
