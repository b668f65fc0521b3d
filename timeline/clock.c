#include "timeline/clock.h"

#include "timeline/slices.h"

// How far a converted timestamp may lie from its AUX record before it cannot be on perf's clock.
#define PLAUSIBLE_SKEW_NS NS_PER_SECOND
// How far past its AUX record rounding could put a timestamp, and a good deal more.
#define TIMESTAMP_TOLERANCE_NS 1000000

enum {
    STREAMS_TO_SPOT_CHECK = 16
};

struct probe {
    const struct capture *capture;
    struct decoder *decoder;
    byte_vec buffer;
};

const char *time_kind_name(enum time_kind kind)
{
    static const char *const names[] = {"none", "coarse", "ordered", "exact"};
    return names[kind];
}

/** The first or last timestamp of @stream, or 0. */
static struct error *probe_stream(struct probe *probe, const struct stream *stream,
                                  enum stream_end which, uint64_t *timestamp)
{
    *timestamp = 0;
    size_t count = stream->slices.count ? slices_count(stream) : 0;
    size_t bytes_read = 0;
    // Every sync point brings a timestamp, so a stream with none for long has none at all.
    for (size_t i = 0; i < count && !*timestamp && bytes_read < 16 * KIB; i++) {
        struct decoder_input input;
        TRY(slices_read(stream, which == STREAM_FIRST ? i : count - 1 - i, &probe->buffer, &input));
        TRY(decoder_find_timestamp(probe->decoder, &input, which, timestamp));
        bytes_read += input.size;
    }
    return NULL;
}

static bool every_stream(const struct capture *capture, bool (*test)(const struct trace_unit *))
{
    VEC_FOR (stream, &capture->streams) {
        if (stream->slices.count && !test(stream->unit))
            return false;
    }
    return true;
}

static bool has_timestamps(const struct trace_unit *unit)
{
    return settings_have_timestamps(&unit->settings);
}

static bool has_virtual_counter(const struct trace_unit *unit)
{
    return unit->virtual_counter;
}

/** Faulty boards send zeros, or a counter other than the one that the metadata names. */
static struct error *spot_check(struct clock *clock, struct probe *probe, bool is_asserted)
{
    const struct capture *capture = probe->capture;
    size_t checked = 0;
    VEC_FOR (stream, &capture->streams) {
        uint64_t timestamp;
        TRY(probe_stream(probe, stream, STREAM_FIRST, &timestamp));
        if (timestamp) {
            uint64_t time = time_conv_to_ns(&clock->conv, timestamp);
            const struct stream_place *place = capture_place_of(capture, stream);
            if (is_asserted || (time <= add_saturating(place->latest, PLAUSIBLE_SKEW_NS) &&
                                add_saturating(time, PLAUSIBLE_SKEW_NS) >= place->earliest))
                clock->kind = TIME_EXACT;
            clock->shortfall = "the timestamps do not convert to the times of the AUX records";
            return NULL;
        }
        checked += stream->slices.count > 0;
        if (checked == STREAMS_TO_SPOT_CHECK)
            break;
    }
    return NULL;
}

static int compare_knots(const void *a, const void *b)
{
    const struct knot *first = a;
    const struct knot *second = b;
    int order = compare_u64(first->timestamp, second->timestamp);
    return order ? order : compare_u64(first->is_limit, second->is_limit);
}

/** Each stream's first timestamp is no earlier than its start, and its last no later than its end.
 */
static struct error *gather_knots(struct clock *clock, struct probe *probe)
{
    const struct capture *capture = probe->capture;
    VEC_FOR (stream, &capture->streams) {
        const struct stream_place *place = capture_place_of(capture, stream);
        struct knot first = {.time = max_u64(place->earliest, capture->own_first_time)};
        struct knot last = {.time = place->latest, .is_limit = true};
        TRY(probe_stream(probe, stream, STREAM_FIRST, &first.timestamp));
        if (first.timestamp)
            TRY(probe_stream(probe, stream, STREAM_LAST, &last.timestamp));
        if (first.timestamp && last.timestamp)
            TRY_ALLOC(VEC_PUSH(&clock->knots, first) && VEC_PUSH(&clock->knots, last));
    }
    VEC_SORT(&clock->knots, compare_knots);
    return NULL;
}

/** Moves the knots so that their times rise, within all bounds. False if that cannot be done. */
static bool fit_knots(struct clock *clock)
{
    uint64_t limit = UINT64_MAX;
    for (size_t i = clock->knots.count; i-- > 0;) {
        struct knot *knot = &clock->knots.items[i];
        if (knot->is_limit)
            knot->time = limit = min_u64(limit, knot->time);
        else if (knot->time > limit)
            return false;
    }
    uint64_t floor = 0;
    VEC_FOR (knot, &clock->knots)
        knot->time = floor = max_u64(floor, knot->time);
    return true;
}

static struct error *try_ordered(struct clock *clock, struct probe *probe)
{
    TRY(gather_knots(clock, probe));
    if (clock->knots.count == 0)
        clock->shortfall = "every timestamp in the trace is 0 or missing";
    else if (fit_knots(clock))
        clock->kind = TIME_ORDERED;
    else
        clock->shortfall = "the timestamps contradict the order of the AUX records";
    clock->uses_timestamps = clock->kind == TIME_ORDERED;
    return NULL;
}

/** With no times in the records there is nothing to fit to, but the CPUs can still be ordered. */
static struct error *try_raw_order(struct clock *clock, struct probe *probe)
{
    TRY(gather_knots(clock, probe));
    clock->uses_timestamps = clock->knots.count > 0;
    clock->knots.count = 0;
    return NULL;
}

static struct error *choose_kind(struct clock *clock, struct probe *probe, enum timestamp_use use,
                                 bool needs_order)
{
    const struct capture *capture = probe->capture;
    bool is_asserted = use == TIMESTAMPS_ARE_VIRTUAL;
    bool is_stamped = every_stream(capture, has_timestamps);
    if (is_asserted && (!is_stamped || !capture->time_conv.is_known || !capture->is_timed))
        return error_new(ERROR_USAGE,
                         "--itrace=T needs timestamps in the trace, times in the records and a "
                         "TIME_CONV record, and %s lacks one of them; leave T out",
                         capture->name);
    if (!is_stamped) {
        clock->shortfall = "the trace has no timestamps";
        return NULL;
    }
    if (!capture->is_timed) {
        clock->shortfall = "the records have no times";
        return needs_order ? try_raw_order(clock, probe) : NULL;
    }

    clock->shortfall = capture->time_conv.is_known
                           ? "the timestamps are not marked as the virtual counter's"
                           : "the capture has no TIME_CONV record";
    if (is_asserted || (capture->time_conv.is_known && every_stream(capture, has_virtual_counter)))
        TRY(spot_check(clock, probe, is_asserted));
    if (clock->kind != TIME_EXACT)
        return needs_order ? try_ordered(clock, probe) : NULL;
    clock->shortfall = NULL;
    clock->uses_timestamps = true;
    return NULL;
}

struct error *clock_init(struct clock *clock, const struct capture *capture, enum timestamp_use use,
                         bool needs_order, struct decoder *decoder)
{
    *clock = (struct clock){.conv = capture->time_conv,
                            .needs_order = needs_order,
                            .is_asserted = use == TIMESTAMPS_ARE_VIRTUAL};
    if (use == TIMESTAMPS_IGNORED) {
        clock->is_ignored = true;
        clock->shortfall = "--itrace=Z ignores timestamps";
        return NULL;
    }
    clock->kind = capture->is_timed ? TIME_COARSE : TIME_NONE;
    struct probe probe = {.capture = capture, .decoder = decoder};
    struct error *error = choose_kind(clock, &probe, use, needs_order);
    VEC_FREE(&probe.buffer);
    return error;
}

uint64_t clock_time_of(const struct clock *clock, uint64_t timestamp)
{
    if (clock->kind == TIME_EXACT)
        return time_conv_to_ns(&clock->conv, timestamp);
    if (clock->kind != TIME_ORDERED)
        return timestamp;

    size_t passed = VEC_COUNT_UP_TO(&clock->knots, timestamp, timestamp);
    const struct knot *from = &clock->knots.items[passed ? passed - 1 : 0];
    if (passed == 0 || passed == clock->knots.count)
        return from->time;
    const struct knot *to = from + 1;
    double share =
        (double)(timestamp - from->timestamp) / (double)(to->timestamp - from->timestamp);
    uint64_t span = to->time - from->time;
    return from->time + min_u64((uint64_t)((double)span * share), span);
}

uint64_t clock_latest_in(const struct clock *clock, const struct capture *capture,
                         const struct stream *stream)
{
    uint64_t latest = capture_place_of(capture, stream)->latest;
    if (!capture->is_timed || clock->is_asserted || latest >= capture->last_time)
        return TIME_NEVER;
    return add_saturating(latest, clock->kind == TIME_EXACT ? TIMESTAMP_TOLERANCE_NS : 0);
}

void clock_free(struct clock *clock)
{
    VEC_FREE(&clock->knots);
}
