#include "timeline/shortcuts.h"

#include "timeline/slices.h"

enum {
    LEAST_SLICES_TO_SEARCH = 4
};

void shortcuts_prepare(struct shortcuts *shortcuts)
{
    const struct capture *capture = shortcuts->capture;
    if (!shortcuts->filter || shortcuts->filter->tids.count == 0)
        return;
    // Records may not follow a thread at all or, in a PID namespace, give it another ID.
    VEC_FOR (stream, &capture->streams)
        shortcuts->knows_rings |=
            intervals_pass(&shortcuts->filter->tids, (uint64_t)stream->piece->ring->tid);
    bool has_switches =
        capture->records_by_type[RECORD_SWITCH] || capture->records_by_type[RECORD_SWITCH_CPU_WIDE];
    shortcuts->knows_turns = has_switches && capture->is_timed && capture->lost_records == 0 &&
                             !(capture->file && capture->file->is_cut_off);
    VEC_FOR (tids, &shortcuts->filter->tids)
        shortcuts->knows_turns &= tids->first == tids->last && tids->first <= INT32_MAX &&
                                  schedule_has(&capture->machine->schedule, (int32_t)tids->first);
}

uint64_t shortcuts_last_time(const struct filter *filter)
{
    return filter && filter->times.count ? VEC_LAST(&filter->times)->last : TIME_NEVER;
}

static bool lane_is_unwanted(const struct shortcuts *shortcuts, const struct stream *stream)
{
    const struct filter *filter = shortcuts->filter;
    if (shortcuts->capture->rings.is_per_thread)
        return shortcuts->knows_rings &&
               !intervals_pass(&filter->tids, (uint64_t)stream->piece->ring->tid);
    return !intervals_pass(&filter->cpus, (uint64_t)stream->cpu);
}

static bool has_only_other_threads(const struct shortcuts *shortcuts, const struct stream *stream)
{
    if (!shortcuts->knows_turns || stream->cpu < 0)
        return false;
    const struct stream_place *place = capture_place_of(shortcuts->capture, stream);
    VEC_FOR (tids, &shortcuts->filter->tids) {
        if (schedule_may_run(&shortcuts->capture->machine->schedule, stream->cpu, place->floor,
                             place->latest, (int32_t)tids->first))
            return false;
    }
    return true;
}

/** 0 if it has none. */
static struct error *first_time_in(const struct shortcuts *shortcuts, const struct stream *stream,
                                   size_t slice, uint64_t *time)
{
    byte_vec bytes = {0};
    struct decoder_input input;
    uint64_t timestamp = 0;
    struct error *error = slices_read(stream, slice, &bytes, &input);
    if (!error && input.size)
        error = decoder_find_timestamp(shortcuts->decoder, &input, STREAM_FIRST, &timestamp);
    VEC_FREE(&bytes);
    *time = timestamp ? clock_time_of(shortcuts->clock, timestamp) : 0;
    return error;
}

/** A slice that begins, like the one after it, before @wanted; or the first. */
static struct error *search_slices(const struct shortcuts *shortcuts, const struct stream *stream,
                                   uint64_t wanted, size_t *first)
{
    size_t low = 0;
    uint64_t low_time = 0;
    for (size_t high = slices_count(stream); high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        uint64_t time = 0;
        TRY(first_time_in(shortcuts, stream, middle, &time));
        // A damaged timestamp that is too early would skip wanted trace, so two must agree.
        uint64_t time_before = 0;
        if (time && time < wanted)
            TRY(first_time_in(shortcuts, stream, middle - 1, &time_before));
        if (time_before && time_before <= time && time >= low_time) {
            low = middle;
            low_time = time;
        } else {
            high = middle;
        }
    }
    *first = low ? low - 1 : 0;
    return NULL;
}

struct error *shortcuts_first_slice(const struct shortcuts *shortcuts, const struct stream *stream,
                                    size_t *first)
{
    const struct filter *filter = shortcuts->filter;
    *first = 0;
    if (!filter || shortcuts->past == PAST_OF_ALL)
        return NULL;
    bool needs_no_past = shortcuts->past == PAST_OF_NONE;
    bool skips_start = needs_no_past && filter->times.count;
    if (lane_is_unwanted(shortcuts, stream) ||
        (needs_no_past && has_only_other_threads(shortcuts, stream)) ||
        (skips_start && clock_latest_in(shortcuts->clock, shortcuts->capture, stream) <
                            filter->times.items->first))
        *first = slices_count(stream);
    else if (skips_start && shortcuts->clock->uses_timestamps &&
             slices_count(stream) >= LEAST_SLICES_TO_SEARCH &&
             capture_place_of(shortcuts->capture, stream)->floor < filter->times.items->first)
        return search_slices(shortcuts, stream, filter->times.items->first, first);
    return NULL;
}
