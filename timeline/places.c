#include "timeline/places.h"

struct trace_start {
    uint64_t time;
};

struct lane_state {
    VEC(struct trace_start) starts; // its ITRACE_START records
    struct stream_place last;
    bool was_in_other_ring;
};

struct lane_states {
    VEC(struct lane_state) lanes;
    struct table by_owner; // index + 1
    bool is_per_thread;
};

static uint32_t owner_of(const struct lane_states *states, int32_t cpu, int32_t tid)
{
    return (uint32_t)(states->is_per_thread ? tid : cpu);
}

static struct error *assign_lanes(struct lane_states *states, struct capture *capture)
{
    VEC_FOR (stream, &capture->streams) {
        uint32_t owner = owner_of(states, stream->cpu, stream->piece->ring->tid);
        size_t number = table_get_number(&states->by_owner, owner, 0);
        if (!number) {
            number = states->lanes.count + 1;
            TRY_ALLOC(VEC_PUSH(&states->lanes, (struct lane_state){0}) &&
                      table_put_number(&states->by_owner, owner, 0, number));
        }
        capture->places[stream - capture->streams.items].lane = (uint32_t)(number - 1);
    }
    capture->lane_count = states->lanes.count;
    return NULL;
}

static struct error *gather_starts(struct lane_states *states, const struct history *history)
{
    VEC_FOR (happening, &history->happenings) {
        uint32_t owner = owner_of(states, happening->cpu, happening->task.tid);
        size_t number = table_get_number(&states->by_owner, owner, 0);
        if (happening->type == RECORD_ITRACE_START && number)
            TRY_ALLOC(VEC_PUSH(&states->lanes.items[number - 1].starts,
                               (struct trace_start){happening->time}));
    }
    return NULL;
}

/**
 * A stream ends before its AUX record. It began after its sink was last emptied, and not before
 * its CPU was next started. With a shared sink, the AUX record may be another CPU's.
 */
static void bound_stream(struct lane_state *lane, const struct stream *stream, bool trusts_starts,
                         struct stream_place *place)
{
    const struct piece *piece = stream->piece;
    if (piece->time == lane->last.latest) {
        lane->last.lane = place->lane;
        *place = lane->last;
        return;
    }
    bool is_own_ring = piece->ring->cpu < 0 || piece->ring->cpu == stream->cpu;
    uint64_t emptied =
        min_u64(max_u64(lane->last.latest, is_own_ring ? piece->previous_time : 0), piece->time);
    size_t next = emptied ? VEC_COUNT_UP_TO(&lane->starts, time, emptied - 1) : 0;
    bool has_restarted =
        trusts_starts && next < lane->starts.count && lane->starts.items[next].time <= piece->time;
    place->earliest = has_restarted ? lane->starts.items[next].time : emptied;
    place->latest = piece->time;
    // A CPU can start again while another is still copying their sink, before that AUX record.
    place->floor = lane->was_in_other_ring ? lane->last.earliest : place->earliest;
    lane->was_in_other_ring = !is_own_ring;
    lane->last = *place;
}

struct error *places_find(struct capture *capture, const struct history *history)
{
    TRY_ALLOC(capture->places = calloc(capture->streams.count + 1, sizeof(*capture->places)));
    struct lane_states states = {.is_per_thread = capture->rings.is_per_thread};
    struct error *error = assign_lanes(&states, capture);
    if (!error)
        error = gather_starts(&states, history);
    for (size_t i = 0; !error && states.lanes.items && i < capture->streams.count; i++) {
        struct stream_place *place = &capture->places[i];
        bound_stream(&states.lanes.items[place->lane], &capture->streams.items[i],
                     capture->lost_records == 0, place);
    }
    VEC_FOR (lane, &states.lanes)
        VEC_FREE(&lane->starts);
    VEC_FREE(&states.lanes);
    table_free(&states.by_owner);
    return error;
}
