#include "timeline/track.h"

#define NOT_DUE UINT64_MAX

/** Finds the next instruction of the batch, from @from on, that gets a sample. */
static void schedule_sample(struct track *track, uint64_t from)
{
    const struct itrace *itrace = track->itrace;
    if (!itrace->wants_instructions)
        track->due = NOT_DUE;
    else if (itrace->unit == PERIOD_INSTRUCTIONS)
        track->due = track->sampled_until + itrace->period - 1 - track->instructions_before;
    else
        track->due = max_u64(from, event_count_before(track->event, track->next_sample_time));
}

struct error *track_begin(struct track *track, const struct itrace *itrace,
                          const struct event *event)
{
    if (itrace->history_size && !track->history.entries) {
        TRY_ALLOC(track->history.entries = calloc(itrace->history_size, sizeof(struct branch)));
        track->history.capacity = itrace->history_size;
    }
    track->itrace = itrace;
    track->event = event;
    track->step = STEP_START;
    track->range = 0;
    track->range_offset = 0;
    if (event->is_start)
        track->history.count = 0;
    if (event->kind == EVENT_RANGES) {
        if (!track->next_sample_time)
            track->next_sample_time = add_saturating(event->time, itrace->period);
        schedule_sample(track, 0);
    }
    return NULL;
}

void track_free(struct track *track)
{
    free(track->history.entries);
}

/** Whether the two or four bytes before @address are an SVC, in any instruction set. */
static bool follows_svc(const struct map *map, uint64_t address)
{
    const uint8_t *code = map_code_at(map, address - 4, 4);
    if (!code)
        return false;
    uint32_t word = load_u32(code);
    if ((word & 0xffe0001f) == 0xd4000001) // also in a raw dump, which names no architecture
        return true;
    return !image_is_aarch64(map->image) && (word >> 24 == 0xdf || word >> 24 == 0xef);
}

static uint32_t flags_of_branch(const struct range *range, const struct branch *branch)
{
    if (range->exit != EXIT_EXCEPTION_RETURN)
        return range_branch_flags(range);
    return BRANCH_ANY | BRANCH_RETURN |
           (follows_svc(branch->to_map, branch->to) ? BRANCH_SYSCALL : BRANCH_INTERRUPT);
}

static uint32_t flags_of_exception(enum exception_kind kind)
{
    if (kind == EXCEPTION_SYSTEM_CALL)
        return BRANCH_ANY | BRANCH_CALL | BRANCH_SYSCALL;
    return BRANCH_ANY | BRANCH_CALL | BRANCH_INTERRUPT |
           (kind == EXCEPTION_INTERRUPT ? BRANCH_ASYNC : 0);
}

/** Makes a branch the current sample, if it is wanted. */
static bool offer_branch(struct track *track, const struct branch *branch, uint32_t flags,
                         enum isa isa, uint64_t time)
{
    const struct itrace *itrace = track->itrace;
    if (!itrace->wants_branches || (itrace->branch_filter && !(itrace->branch_filter & flags)))
        return false;
    track->sample = (struct sample){
        .kind = SAMPLE_OF_BRANCH,
        .flags = flags,
        .event = track->event,
        .time = time,
        .period = 1,
        .ip = branch->from,
        .map = branch->from_map,
        .target = branch->to,
        .target_map = branch->to_map,
        .isa = isa,
        .range_index = track->range ? track->range - 1 : 0,
    };
    return true;
}

static void remember(struct branch_history *history, const struct branch *branch)
{
    if (!history->capacity || !branch->to)
        return;
    history->newest = history->newest + 1 < history->capacity ? history->newest + 1 : 0;
    history->entries[history->newest] = *branch;
    history->count += history->count < history->capacity;
}

/** The way out of the event. At a pause it leads to 0, as in perf, even if the target is known. */
static struct branch exit_of(const struct event *event, uint64_t from)
{
    bool is_shown = event->sequel != SEQUEL_PAUSE;
    return (struct branch){from, is_shown ? event->next_address : 0, event->map, event->next_map};
}

static uint32_t end_flag_of(const struct event *event)
{
    return event->sequel == SEQUEL_FLOW ? 0 : BRANCH_TRACE_END;
}

static struct sample instruction_sample(const struct track *track, const struct range *range,
                                        uint64_t range_offset, uint64_t index)
{
    const struct event *event = track->event;
    return (struct sample){
        .kind = SAMPLE_OF_INSTRUCTION,
        .event = event,
        .time = event_time_of(event, index),
        .ip = event_address_in(event, range, (uint32_t)(index - range_offset)),
        .map = event->map,
        .isa = range_isa(range),
        .range_index = (uint32_t)(range - event->ranges),
        .history = track->history.capacity ? &track->history : NULL,
    };
}

static void take_due_instruction(struct track *track, const struct range *range)
{
    uint64_t count = track->instructions_before + track->due + 1;
    track->sample = instruction_sample(track, range, track->range_offset, track->due);
    track->sample.period = count - track->sampled_until;
    track->sampled_until = count;
    if (track->itrace->unit != PERIOD_INSTRUCTIONS) {
        uint64_t period = track->itrace->period;
        uint64_t late = track->sample.time - track->next_sample_time;
        track->next_sample_time = add_saturating(track->sample.time - late % period, period);
    }
    schedule_sample(track, track->due + 1);
}

/**
 * Lists the plain taken branches that come before anything else that needs a sample. Whether a
 * branch is taken cannot be predicted, so this loop does not ask.
 */
static void find_branches(struct track *track)
{
    const struct event *event = track->event;
    uint32_t end =
        (uint32_t)min_u64(event->range_count - 1, (uint64_t)track->range + BRANCHES_AT_ONCE);
    const struct event batch = *event; // a copy, which the stores below cannot change
    uint64_t limit = track->due;
    uint64_t offset = track->range_offset;
    struct taken_branch *found = track->found;
    const struct range *range = batch.ranges + track->range;
    for (; range < batch.ranges + end; range++) {
        if (unlikely(offset + range->instructions > limit || range->exit == EXIT_EXCEPTION_RETURN))
            break;
        offset += range->instructions;
        *found = (struct taken_branch){event_time_of(&batch, offset - 1), range};
        found += range_is_taken(range);
    }
    track->range = (uint32_t)(range - batch.ranges);
    track->range_offset = offset;
    if (found > track->found) {
        track->branch = track->found;
        track->last_found = found - 1;
    }
}

static bool advance_in_ranges(struct track *track)
{
    const struct event *event = track->event;
    bool needs_branches = track->itrace->wants_branches || track->history.capacity;
    bool wants_all_branches =
        needs_branches && !track->history.capacity && !track->itrace->branch_filter;
    while (track->range < event->range_count &&
           (needs_branches || track->due < event->instructions)) {
        if (wants_all_branches)
            find_branches(track);
        if (track->branch) {
            offer_branch(track, &(struct branch){0, 0, event->map, event->map}, BRANCH_ANY, ISA_A64,
                         0);
            return true;
        }
        const struct range *range = &event->ranges[track->range];
        if (track->due < track->range_offset + range->instructions) {
            take_due_instruction(track, range);
            return true;
        }
        track->range++;
        track->range_offset += range->instructions;
        if (!needs_branches || !range_is_taken(range))
            continue;

        bool is_last = track->range == event->range_count;
        uint64_t from = range_last_address(range);
        struct branch branch = is_last
                                   ? exit_of(event, from)
                                   : (struct branch){from, range[1].start, event->map, event->map};
        remember(&track->history, &branch);
        uint32_t flags = flags_of_branch(range, &branch) | (is_last ? end_flag_of(event) : 0);
        if (offer_branch(track, &branch, flags, range_isa(range),
                         event_time_of(event, track->range_offset - 1)))
            return true;
    }
    return false;
}

static bool offer_start(struct track *track)
{
    const struct event *event = track->event;
    if (event->kind == EVENT_GAP) {
        track->sample = (struct sample){.kind = SAMPLE_OF_GAP,
                                        .event = event,
                                        .time = event->time,
                                        .ip = event->address,
                                        .map = event->map};
        return track->itrace->wants_gaps && event->is_start;
    }
    return event->kind == EVENT_RANGES && event->is_start &&
           offer_branch(track, &(struct branch){0, event->address, NULL, event->map},
                        BRANCH_ANY | BRANCH_TRACE_BEGIN, range_isa(event->ranges), event->time);
}

/** The sample of an exception, or of a stop that no taken branch has shown. */
static bool offer_stop(struct track *track)
{
    const struct event *event = track->event;
    if (event->kind == EVENT_EXCEPTION) {
        // Between two stretches of missing code there is nothing for it to join.
        if (event->is_start && event->sequel == SEQUEL_GAP)
            return false;
        struct branch branch = exit_of(event, event->address);
        remember(&track->history, &branch);
        return offer_branch(track, &branch, flags_of_exception(event->detail) | end_flag_of(event),
                            track->last_instruction.isa, event->time);
    }
    if (event->kind != EVENT_RANGES)
        return false;

    const struct range *last = &event->ranges[event->range_count - 1];
    track->range = event->range_count;
    track->instructions_before += event->instructions;
    if (track->history.capacity)
        track->last_instruction = instruction_sample(
            track, last, event->instructions - last->instructions, event->instructions - 1);
    track->last_instruction.isa = range_isa(last);
    return event->sequel != SEQUEL_FLOW && !range_is_taken(last) &&
           offer_branch(track, &(struct branch){range_last_address(last), 0, event->map, NULL},
                        BRANCH_ANY | BRANCH_TRACE_END, range_isa(last), event->end_time);
}

/** As in perf, a stop gives a short sample, so that the branches since the last one are not lost.
 */
static bool offer_remainder(struct track *track)
{
    if (!track->history.capacity || track->event->sequel == SEQUEL_FLOW ||
        track->sampled_until == track->instructions_before)
        return false;
    track->sample = track->last_instruction;
    track->sample.event = track->event;
    track->sample.time = track->event->end_time;
    track->sample.period = track->instructions_before - track->sampled_until;
    track->sampled_until = track->instructions_before;
    return true;
}

bool track_advance_slowly(struct track *track)
{
    track->branch = track->last_found = NULL;
    if (track->step == STEP_START) {
        track->step = STEP_BODY;
        if (offer_start(track))
            return true;
    }
    if (track->step == STEP_BODY) {
        if (advance_in_ranges(track))
            return true;
        track->step = STEP_REMAINDER;
        if (offer_stop(track))
            return true;
    }
    if (track->step == STEP_REMAINDER) {
        track->step = STEP_END;
        if (offer_remainder(track))
            return true;
    }
    if (track->step == STEP_DONE || !track->itrace->wants_event_ends)
        return false;
    track->step = STEP_DONE;
    track->sample = (struct sample){
        .kind = SAMPLE_OF_EVENT_END, .event = track->event, .time = track->event->end_time};
    return true;
}
