#include "timeline/lane.h"

#include "timeline/slices.h"

/** What lies between two events, gathered from the jobs that it spans. */
struct seam {
    bool is_paused;
    uint64_t cycles;
};

static void keep_time_rising(struct lane *lane, struct event *event)
{
    event->time = max_u64(event->time, lane->time);
    event->end_time = max_u64(event->end_time, event->time);
    if (!event->tick)
        event->tick = lane->tick;
}

/** Takes the jobs of @stream until one has events. @last is the event before them, or NULL. */
static struct error *load_events(struct lane *lane, struct lane_supply *supply,
                                 const struct stream *stream, struct event *last, struct seam *seam)
{
    lane->head = NULL;
    while (!lane->head && lane->next_job && lane->next_job->stream == stream) {
        struct job_result *result = NULL;
        TRY(workers_take(supply->workers, lane->next_job, &result));
        lane->next_job = lane->next_job->next_in_lane;
        supply->bad_timestamps += result->bad_timestamps;
        supply->bytes_done += stream->bytes / slices_count(stream);

        if (last && result->begins_with_pause && !seam->is_paused)
            last->next_address = result->leading_pause_address;
        seam->is_paused |= result->begins_with_pause;
        seam->cycles += result->leading_cycles;
        if (result->events.count) {
            lane->result = result;
            lane->head = result->events.items;
        } else {
            workers_release(supply->workers, result);
        }
    }
    return NULL;
}

struct error *lane_open_stream(struct lane *lane, struct lane_supply *supply)
{
    struct seam seam = {0};
    TRY(load_events(lane, supply, lane->next_job->stream, NULL, &seam));
    if (lane->head) {
        lane->head->is_start = true;
        lane->head->cycles += seam.cycles;
        keep_time_rising(lane, lane->head);
    }
    return NULL;
}

/** Moves the head on from @event, which is the last of its job. */
static struct error *cross_seam(struct lane *lane, struct lane_supply *supply, struct event *event)
{
    struct job_result *spent = lane->result;
    TRY_ALLOC(
        heap_push(&supply->spent, (struct heap_entry){.time = event->end_time, .item = spent}));
    lane->result = NULL;

    struct seam seam = {.is_paused = spent->ends_with_pause};
    TRY(load_events(lane, supply, spent->stream, event, &seam));
    event->cycles += seam.cycles;
    if (lane->head)
        lane->head->is_start |= seam.is_paused;
    return NULL;
}

/** Whether a gap's address is where execution went, rather than where a contradiction showed. */
static bool gap_begins_at_target(const struct event *gap)
{
    return gap->detail == GAP_AMBIGUOUS_CODE || gap->detail == GAP_MISSING_CODE ||
           (gap->detail == GAP_WRONG_CODE && !map_code_at(gap->map, gap->address, 1));
}

static void link_events(struct event *event, struct event *next)
{
    if (!next || next->is_start || next->task.tid != event->task.tid) {
        event->sequel = SEQUEL_PAUSE;
    } else if (next->kind != EVENT_GAP || gap_begins_at_target(next)) {
        event->sequel = next->kind == EVENT_GAP ? SEQUEL_GAP : SEQUEL_FLOW;
        event->next_address = next->address;
        event->next_map = next->map;
    } else {
        event->sequel = SEQUEL_GAP;
    }
    if (next)
        next->is_start = event->sequel != SEQUEL_FLOW || event->kind == EVENT_GAP;
}

/** Losses of one thread with no range between them are one gap. */
static void merge_gaps(struct lane *lane, struct event *event)
{
    if (event->kind == EVENT_RANGES)
        lane->is_in_gap = false;
    if (event->kind != EVENT_GAP)
        return;
    int32_t tid = event->task.tid;
    event->is_start = !lane->is_in_gap ||
                      (tid != lane->gap_tid && tid != NO_THREAD && lane->gap_tid != NO_THREAD);
    // Each overflow is a loss of its own, but code that is missing again was missing all along.
    unsigned reasons = event->is_start ? 0 : lane->gap_reasons;
    bool is_old = gap_is_about_code(event->detail) ? bit_is_set(reasons, event->detail)
                                                   : event->detail == lane->gap_reason;
    event->is_merged = !event->is_start && !is_old;
    lane->gap_reasons = reasons | 1U << event->detail;
    lane->gap_reason = event->detail;
    if (event->is_start || tid != NO_THREAD)
        lane->gap_tid = tid;
    lane->is_in_gap = true;
}

struct error *lane_pop(struct lane *lane, struct lane_supply *supply, uint64_t now,
                       struct event **out)
{
    struct event *event = lane->head;
    lane->time = max_u64(lane->time, now);
    keep_time_rising(lane, event);
    if (event->kind == EVENT_RANGES)
        event_set_pace(event);
    lane->time = event->end_time;
    lane->tick = event->tick;

    if (event == VEC_LAST(&lane->result->events))
        TRY(cross_seam(lane, supply, event));
    else
        lane->head++;
    if (lane->head)
        keep_time_rising(lane, lane->head);
    link_events(event, lane->head);
    merge_gaps(lane, event);
    *out = event;
    return NULL;
}
