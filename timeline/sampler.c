#include "timeline/sampler.h"

#include "base/tournament.h"
#include "timeline/track.h"

// The timeline orders events by their starts, but batches on different CPUs overlap. So each
// lane's track holds its next sample, which is given once no event can come before it.
struct sampler {
    struct timeline *timeline;
    struct itrace itrace;
    VEC(struct track *) tracks; // by lane
    struct tournament pending;
    VEC(struct track *) seated;
    const struct contender *given; // the winner, once its sample has been given; else NULL
    uint64_t events_taken;
    uint64_t next_event_time;
    bool knows_next_event;
    struct sample recorded;
};

struct error *sampler_new(struct timeline *timeline, const struct itrace *itrace,
                          struct sampler **out)
{
    const struct clock *clock = timeline_clock(timeline);
    if (itrace->unit != PERIOD_INSTRUCTIONS && clock->kind != TIME_EXACT)
        return error_new(ERROR_USAGE,
                         "--itrace: a period of time needs exact time, but %s. Give it in "
                         "instructions, as in i10000i; or add T if the timestamps are the virtual "
                         "counter's",
                         clock->shortfall ? clock->shortfall : "there is no trace");
    struct sampler *sampler = calloc(1, sizeof(*sampler));
    TRY_ALLOC(sampler);
    sampler->timeline = timeline;
    sampler->itrace = *itrace;
    if (itrace->unit == PERIOD_TICKS)
        sampler->itrace.period = max_u64(time_conv_duration_ns(&clock->conv, itrace->period), 1);
    *out = sampler;
    return NULL;
}

void sampler_free(struct sampler *sampler)
{
    if (!sampler)
        return;
    VEC_FOR (track, &sampler->tracks) {
        if (*track)
            track_free(*track);
        free(*track);
    }
    VEC_FREE(&sampler->tracks);
    tournament_free(&sampler->pending);
    VEC_FREE(&sampler->seated);
    free(sampler);
}

static struct error *begin_event(struct sampler *sampler, const struct event *event)
{
    while (sampler->tracks.count <= event->lane)
        TRY_ALLOC(VEC_PUSH(&sampler->tracks, NULL));
    struct track **track = &sampler->tracks.items[event->lane];
    if (!*track)
        TRY_ALLOC(*track = calloc(1, sizeof(**track)));
    TRY(track_begin(*track, &sampler->itrace, event));
    if (!track_advance(*track))
        return NULL;
    size_t seat = 0;
    TRY_ALLOC(tournament_take_seat(&sampler->pending, &seat));
    while (sampler->seated.count <= seat)
        TRY_ALLOC(VEC_PUSH(&sampler->seated, NULL));
    sampler->seated.items[seat] = *track;
    tournament_enter(&sampler->pending, seat,
                     contender_make(track_time(*track), sampler->events_taken++, seat));
    return NULL;
}

/** Moves the track of @top, the winner, on. Returns the next winner, unless there is none. */
static inline struct contender advance(struct sampler *sampler, struct contender top)
{
    size_t seat = contender_seat(top);
    struct track *track = sampler->seated.items[seat];
    if (likely(track_advance(track))) {
        top.time = min_u64(track_time(track), CONTENDER_LATEST);
        return tournament_enter(&sampler->pending, seat, top);
    }
    return tournament_leave_seat(&sampler->pending, seat);
}

static void advance_if_given(struct sampler *sampler)
{
    if (sampler->given)
        advance(sampler, *sampler->given);
    sampler->given = NULL;
}

static const struct sample *sample_of_record(struct sampler *sampler, const struct event *event)
{
    if (event->kind != EVENT_RECORDED) {
        enum sample_kind kind = event->kind == EVENT_SWITCH ? SAMPLE_OF_SWITCH : SAMPLE_OF_LOSS;
        sampler->recorded = (struct sample){.kind = kind, .event = event, .time = event->time};
        return &sampler->recorded;
    }
    const struct perf_sample *fields = &event->recorded->fields;
    sampler->recorded = (struct sample){
        .kind = SAMPLE_OF_RECORD,
        .event = event,
        .time = fields->time,
        .period = fields->period,
        .ip = fields->ip,
        .map = event->map,
        .target = fields->addr,
    };
    return &sampler->recorded;
}

/** Gives the earliest pending sample, unless an event may come before it. */
static bool give_top(struct sampler *sampler, const struct sample **sample)
{
    const struct contender *top = tournament_winner(&sampler->pending);
    if (!top || top->time > sampler->next_event_time)
        return false;
    sampler->given = top;
    *sample = track_sample(sampler->seated.items[contender_seat(*top)]);
    return true;
}

NOT_INLINED static struct error *take_events(struct sampler *sampler, const struct sample **sample)
{
    for (;;) {
        if (!sampler->knows_next_event)
            TRY(timeline_peek(sampler->timeline, &sampler->next_event_time));
        sampler->knows_next_event = true;
        if (give_top(sampler, sample))
            return NULL;

        const struct event *event;
        sampler->knows_next_event = false;
        TRY(timeline_next(sampler->timeline, &event));
        if (!event || event_is_from_record(event)) {
            *sample = event ? sample_of_record(sampler, event) : NULL;
            return NULL;
        }
        TRY(begin_event(sampler, event));
    }
}

struct error *sampler_next(struct sampler *sampler, const struct sample **sample)
{
    advance_if_given(sampler);
    if (likely(sampler->knows_next_event && give_top(sampler, sample)))
        return NULL;
    return take_events(sampler, sample);
}

size_t sampler_next_branches(struct sampler *sampler, struct inner_branch *branches, size_t most)
{
    advance_if_given(sampler);
    const struct contender *first = tournament_winner(&sampler->pending);
    if (!sampler->knows_next_event || !first)
        return 0;
    // An empty tournament's winner is later than this.
    uint64_t latest = min_u64(sampler->next_event_time, CONTENDER_LATEST - 1);
    size_t count = 0;
    for (struct contender top = *first; top.time <= latest && count < most;
         top = advance(sampler, top)) {
        const struct track *track = sampler->seated.items[contender_seat(top)];
        if (unlikely(!track->branch))
            break;
        branches[count++] = (struct inner_branch){track->event, track->branch->range, top.time};
    }
    return count;
}
