#include "tests/properties/random_story.h"

#include "test-data/generator/capture_builder.h"
#include "tests/support/testing.h"

#include <endian.h>
#include <string.h>

enum kind {
    PLAIN,
    JUMP,
    CONDITIONAL,
    CALL,
    INDIRECT_JUMP,
    INDIRECT_CALL,
    RETURN,
    KIND_COUNT
};

enum {
    STACK_DEPTH = 16,
    BRANCHES_IN_PERIOD = 60,
    CYCLE_THRESHOLD = 4,
};

struct run {
    struct random_story *story;
    struct encoder *trace;
    uint64_t random;
    enum isa isa;
    uint8_t kinds[CODE_INSTRUCTIONS];
    uint8_t targets[CODE_INSTRUCTIONS];
    uint32_t at;
    uint32_t returns[STACK_DEPTH]; // the newest first
    uint32_t depth;
    uint32_t uncommitted;
    uint64_t time;
};

uint32_t random_below(uint64_t *state, uint32_t count)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*state >> 33) % count;
}

static uint32_t pick(struct run *run, uint32_t count)
{
    return random_below(&run->random, count);
}

static uint32_t size_of_instruction(const struct run *run)
{
    return run->isa == ISA_T32 ? sizeof(uint16_t) : sizeof(uint32_t);
}

/** @distance is in instructions. Only T32's narrow ones are used, and none of those is a BL. */
static uint32_t encode(enum isa isa, enum kind kind, uint32_t distance)
{
    static const uint32_t words[][KIND_COUNT] = {
        [ISA_A64] = {0x91000400, 0x14000000, 0xb4000000, 0x94000000, 0xd61f0020, 0xd63f0020,
                     0xd65f03c0},
        [ISA_A32] = {0xe2800001, 0xea000000, 0x1a000000, 0xeb000000, 0xe12fff11, 0xe12fff31,
                     0xe12fff1e},
        [ISA_T32] = {0x3001, 0xe000, 0xd100, 0, 0x4708, 0x4788, 0x4770},
    };
    uint32_t word = words[isa][kind];
    if (kind == PLAIN || kind >= INDIRECT_JUMP)
        return word;
    if (isa == ISA_A64)
        return word | (kind == JUMP || kind == CALL ? bit_field(distance, 25, 0)
                                                    : bit_field(distance, 18, 0) << 5);
    return word | bit_field(distance - 2, isa == ISA_A32 ? 23 : kind == JUMP ? 10 : 7, 0);
}

static void write_program(struct run *run)
{
    for (uint32_t at = 0; at < CODE_INSTRUCTIONS; at++) {
        enum kind kind = pick(run, 2) ? PLAIN : pick(run, KIND_COUNT);
        if (at == CODE_INSTRUCTIONS - 1)
            kind = INDIRECT_JUMP;
        else if (kind == CALL && run->isa == ISA_T32)
            kind = INDIRECT_CALL;
        run->kinds[at] = (uint8_t)kind;
        run->targets[at] = (uint8_t)pick(run, CODE_INSTRUCTIONS);
        uint32_t word = htole32(encode(run->isa, kind, run->targets[at] - at));
        memcpy(run->story->code + (size_t)at * size_of_instruction(run), &word,
               size_of_instruction(run));
    }
}

static struct encoder_address address_of(const struct run *run, uint32_t at)
{
    return (struct encoder_address){CODE_ADDRESS + at * size_of_instruction(run),
                                    run->isa == ISA_T32};
}

static void send_place(struct run *run)
{
    run->depth = 0;
    encoder_address_with_context(run->trace, address_of(run, run->at),
                                 (struct encoder_context){.aarch32 = run->isa != ISA_A64,
                                                          .has_context_id = true,
                                                          .context_id = 1 + pick(run, 3)});
}

/** What goes beyond the unit's depth commits itself. */
static void count_speculative(struct run *run, uint32_t count)
{
    run->uncommitted = (uint32_t)min_u64(run->uncommitted + count, run->story->settings.idr8);
}

static void commit(struct run *run, uint32_t count)
{
    if (count)
        encoder_commit(run->trace, count);
    run->uncommitted -= count;
}

static void send_wrong_address(struct run *run)
{
    if (pick(run, 2))
        encoder_address(run->trace, address_of(run, pick(run, 1 << 20)));
}

static void send_atom(struct run *run, bool is_taken)
{
    bool speculates = run->story->settings.idr8 > 0;
    if (speculates && pick(run, 8) == 0) {
        uint32_t count = 1 + pick(run, 4);
        encoder_atoms(run->trace, pick(run, 16), count);
        count_speculative(run, count);
        send_wrong_address(run);
        encoder_cancel(run->trace, count, false);
        run->uncommitted -= count;
    }
    bool is_mispredicted = speculates && pick(run, 8) == 0;
    encoder_atoms(run->trace, is_taken != is_mispredicted, 1);
    count_speculative(run, 1);
    if (is_mispredicted) {
        send_wrong_address(run);
        encoder_mispredict(run->trace);
    }
}

static uint32_t take_indirect(struct run *run, enum kind kind)
{
    bool has_top = run->depth > 0;
    uint32_t target =
        has_top && kind == RETURN && pick(run, 8) ? run->returns[0] : pick(run, CODE_INSTRUCTIONS);
    // OpenCSD cannot follow a call whose target is left to the return stack.
    if (has_top && kind == INDIRECT_CALL && target == run->returns[0])
        target = (target + 1) % CODE_INSTRUCTIONS;
    bool is_predicted = has_top && target == run->returns[0];
    if (is_predicted)
        memmove(run->returns, run->returns + 1, --run->depth * sizeof(*run->returns));
    if (!is_predicted || !settings_have_return_stack(&run->story->settings))
        encoder_address(run->trace, address_of(run, target));
    return target;
}

static void add_step(struct run *run, bool is_taken)
{
    assert_true(VEC_PUSH(&run->story->steps, address_of(run, run->at).value + is_taken));
}

static void take_interrupt(struct run *run)
{
    encoder_exception(run->trace, ENCODER_EXCEPTION_IRQ, false);
    encoder_address(run->trace, address_of(run, run->at));
    count_speculative(run, 1);
    run->at = pick(run, CODE_INSTRUCTIONS);
    encoder_address(run->trace, address_of(run, run->at));
}

static void run_through_branch(struct run *run)
{
    for (;; run->at++) {
        if (pick(run, 40) == 0)
            take_interrupt(run);
        if (run->kinds[run->at] != PLAIN)
            break;
        add_step(run, false);
    }
    enum kind kind = run->kinds[run->at];
    bool is_taken = kind != CONDITIONAL || pick(run, 2);
    uint32_t next = run->at + 1;
    add_step(run, is_taken);
    send_atom(run, is_taken);
    run->at = kind >= INDIRECT_JUMP ? take_indirect(run, kind)
              : is_taken            ? run->targets[run->at]
                                    : next;
    if (kind == CALL || kind == INDIRECT_CALL) {
        memmove(run->returns + 1, run->returns, (STACK_DEPTH - 1) * sizeof(*run->returns));
        run->returns[0] = next;
        run->depth += run->depth < STACK_DEPTH;
    }
}

/** Runs on to the next branch, with no interrupt. Returns how many instructions that makes. */
static uint32_t run_up_to_branch(struct run *run)
{
    uint32_t count = 1;
    for (; run->kinds[run->at] == PLAIN; run->at++, count++)
        add_step(run, false);
    return count;
}

static bool is_indirect(const struct run *run)
{
    return run->kinds[run->at] >= INDIRECT_JUMP;
}

/** A Q element stands for the atom and the address. It cannot tell of a branch to the next place.
 */
static void run_as_q(struct run *run)
{
    uint32_t count = run_up_to_branch(run);
    uint32_t target = is_indirect(run) ? pick(run, CODE_INSTRUCTIONS) : run->targets[run->at];
    if (target == run->at + 1) {
        run_through_branch(run);
        return;
    }
    bool is_taken = run->kinds[run->at] != CONDITIONAL || pick(run, 2);
    add_step(run, is_taken);
    run->at = is_taken ? target : run->at + 1;
    encoder_q(run->trace, count, address_of(run, run->at));
    count_speculative(run, 1);
}

/** A source address stands for the atoms of a taken branch and of those before it that were not. */
static void run_to_source(struct run *run)
{
    for (run_up_to_branch(run); run->kinds[run->at] == CONDITIONAL && pick(run, 2);
         run_up_to_branch(run)) {
        add_step(run, false);
        run->at++;
    }
    add_step(run, true);
    encoder_source_address(run->trace, address_of(run, run->at));
    count_speculative(run, 1);
    run->at = is_indirect(run) ? take_indirect(run, INDIRECT_JUMP) : run->targets[run->at];
}

static void run_on(struct run *run)
{
    const struct trace_settings *settings = &run->story->settings;
    // OpenCSD does not pop its return stack before either of those.
    uint32_t choice = settings_have_return_stack(settings) ? 2 : pick(run, 8);
    if (choice == 0)
        run_as_q(run);
    else if (choice == 1 && settings->protocol == PROTOCOL_ETE)
        run_to_source(run);
    else
        run_through_branch(run);
}

static void send_something_else(struct run *run)
{
    const struct trace_settings *settings = &run->story->settings;
    uint32_t choice = pick(run, 16);
    if (choice == 0 && settings_have_timestamps(settings)) {
        encoder_timestamp(run->trace, run->time += 1 + pick(run, 1000));
    } else if (choice == 1 && settings_have_cycle_counts(settings)) {
        uint32_t commits =
            run->trace->commits_in_cycle_counts ? pick(run, run->uncommitted + 1) : 0;
        encoder_cycle_count(run->trace, CYCLE_THRESHOLD + pick(run, 300), commits);
        run->uncommitted -= commits;
    } else if (choice == 2) {
        run->at = pick(run, CODE_INSTRUCTIONS);
        encoder_trace_on(run->trace);
        send_place(run);
    } else if (choice < 6) {
        commit(run, pick(run, run->uncommitted + 1));
    }
}

static void choose_settings(struct run *run)
{
    struct trace_settings *settings = &run->story->settings;
    *settings = builder_typical_settings(pick(run, 2));
    settings->config = TRCCONFIGR_CONTEXT_ID;
    builder_allow_q_elements(settings);
    settings->config |= pick(run, 2) ? TRCCONFIGR_RETURN_STACK : 0;
    settings->config |= pick(run, 2) ? TRCCONFIGR_TIMESTAMPS : 0;
    settings->config |= pick(run, 2) ? TRCCONFIGR_CYCLE_COUNTS : 0;
    settings->idr8 = pick(run, 2) ? 4 + pick(run, 40) : 0;
    run->trace->commits_in_cycle_counts = settings->idr8 && pick(run, 2);
    settings->idr0 &= ~((uint32_t)run->trace->commits_in_cycle_counts << 29); // COMMOPT
}

void random_story_make(struct random_story *story, uint64_t seed)
{
    *story = (struct random_story){0};
    struct run run = {.story = story, .trace = &story->trace, .random = seed};
    run.isa = pick(&run, ISA_T32 + 1);
    choose_settings(&run);
    write_program(&run);
    for (size_t period = 0; period < STORY_PERIODS; period++) {
        story->syncs[period].offset = story->trace.bytes.count;
        story->syncs[period].steps_before = story->steps.count;
        encoder_async(run.trace);
        encoder_trace_info(run.trace,
                           settings_have_cycle_counts(&story->settings) ? CYCLE_THRESHOLD : 0, 0);
        send_place(&run);
        for (size_t i = 0; i < BRANCHES_IN_PERIOD; i++) {
            send_something_else(&run);
            run_on(&run);
        }
        commit(&run, run.uncommitted);
    }
    assert_false(story->trace.failed);
}

void random_story_free(struct random_story *story)
{
    encoder_free(&story->trace);
    VEC_FREE(&story->steps);
}
