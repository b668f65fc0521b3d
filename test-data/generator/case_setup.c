#include "test-data/generator/case_setup.h"

#include <string.h>

enum {
    ETMV3_ETMIDR = 0x410cf230, // version 3.3

    FIRST_TRACE_ID = 0x10,
    CLOCK_SHIFT = 10,
};

/** Far from any time in a case, so that a timestamp cannot pass for a time unconverted. */
#define DEFAULT_EPOCH UINT64_C(1000000000000)
#define TRCIDR2_WFX_IS_BRANCH (UINT32_C(1) << 31)

enum time_choice {
    TIME_CHOICE_COARSE,
    TIME_CHOICE_EXACT,
    TIME_CHOICE_ORDERED,
    TIME_CHOICE_NONE,
};

static uint32_t thread_id_bits(struct case_text *text, struct word *words)
{
    static const char *const names[] = {"context", "vmid", "none", NULL};
    static const uint32_t bits[] = {TRCCONFIGR_CONTEXT_ID,
                                    TRCCONFIGR_VMID | TRCCONFIGR_VMID_IS_CONTEXTIDR_EL2, 0};
    return bits[words_choice(text, words, "ids", names)];
}

/** What all CPUs have in common. */
static struct trace_unit model_unit(struct case_text *text, struct word *words,
                                    enum time_choice time)
{
    bool is_ete = words_flag(words, "ete");
    struct trace_settings settings = builder_typical_settings(is_ete);
    settings.config = thread_id_bits(text, words);
    if (time == TIME_CHOICE_EXACT || time == TIME_CHOICE_ORDERED)
        settings.config |= TRCCONFIGR_TIMESTAMPS;
    if (words_flag(words, "retstack"))
        settings.config |= TRCCONFIGR_RETURN_STACK;
    if (words_flag(words, "cycles"))
        settings.config |= TRCCONFIGR_CYCLE_COUNTS;
    if (words_flag(words, "broadcast"))
        settings.config |= TRCCONFIGR_BRANCH_BROADCAST;
    if (words_flag(words, "q"))
        builder_allow_q_elements(&settings);
    if (words_flag(words, "etmv3"))
        settings = (struct trace_settings){
            .protocol = PROTOCOL_ETMV3, .config = ETMCR_CONTEXT_ID_SIZE, .idr1 = ETMV3_ETMIDR};
    return (struct trace_unit){
        .settings = settings, .has_trace_id = true, .virtual_counter = time == TIME_CHOICE_EXACT};
}

struct trace_unit *case_setup_unit(const struct case_setup *setup, int32_t cpu)
{
    VEC_FOR (unit, &setup->units) {
        if (unit->cpu == cpu)
            return unit;
    }
    return NULL;
}

static void add_cpu(struct case_setup *setup, struct case_text *text, struct trace_unit unit,
                    int32_t cpu)
{
    unit.cpu = cpu;
    unit.trace_id = (uint8_t)(FIRST_TRACE_ID + 2 * cpu);
    if (!case_setup_unit(setup, cpu) && !VEC_PUSH(&setup->units, unit))
        case_keep_error(text, error_no_memory());
}

static void describe_cpu(struct case_text *text, struct word *words, struct trace_unit *unit)
{
    unit->trace_id = (uint8_t)words_number(text, words, "id", unit->trace_id);
    unit->sink = (uint32_t)words_number(text, words, "sink", 0);
    unit->has_trace_id = !words_flag(words, "unused");
    unit->settings.idr1 = (uint32_t)words_number(text, words, "idr1", unit->settings.idr1);
    unit->settings.idr8 = (uint32_t)words_number(text, words, "depth", 0);
    if (words_flag(words, "wfx"))
        unit->settings.idr2 |= TRCIDR2_WFX_IS_BRANCH;
    words_refuse_unused(text, words);
}

static int compare_cpus(const void *a, const void *b)
{
    return ((const struct trace_unit *)a)->cpu - ((const struct trace_unit *)b)->cpu;
}

static void read_cpus(struct case_setup *setup, struct case_text *text, struct trace_unit model)
{
    for (struct statement *statement = NULL; case_next(text, "cpu", &statement);) {
        const char *number = words_take(text, statement->words, statement->line);
        int32_t cpu = (int32_t)case_number(text, statement->line, number);
        add_cpu(setup, text, model, cpu);
        struct trace_unit *unit = case_setup_unit(setup, cpu);
        if (unit)
            describe_cpu(text, statement->words, unit);
    }
    for (struct statement *statement = NULL; case_next(text, "piece", &statement);) {
        if (words_find(statement->words, "cpu"))
            add_cpu(setup, text, model, (int32_t)words_number(text, statement->words, "cpu", 0));
    }
    if (!setup->units.count)
        add_cpu(setup, text, model, 0);
    VEC_SORT(&setup->units, compare_cpus);
    setup->options.units = setup->units.items;
    setup->options.unit_count = setup->units.count;
}

static void read_recorded_threads(struct case_setup *setup, struct case_text *text)
{
    for (struct statement *statement = NULL; case_next(text, "thread", &statement);) {
        if (!VEC_PUSH(&setup->tids, (int32_t)words_number(text, statement->words, "tid", 0)))
            case_keep_error(text, error_no_memory());
    }
    setup->options.tids = setup->tids.items;
    setup->options.tid_count = setup->tids.count;
}

static void read_clock(struct case_setup *setup, struct case_text *text, struct word *words)
{
    setup->epoch = words_number(text, words, "epoch", DEFAULT_EPOCH);
    setup->tick_ns = max_u64(words_number(text, words, "tick", 1), 1);
    setup->options.clock = (struct clock_conversion){
        .shift = CLOCK_SHIFT,
        .mult = setup->tick_ns << CLOCK_SHIFT,
        .zero = -(setup->epoch * setup->tick_ns),
    };
}

void case_setup_read(struct case_setup *setup, struct case_text *text, struct word *capture_words)
{
    static const char *const time_names[] = {"coarse", "exact", "ordered", "none", NULL};
    struct word *words = capture_words;
    enum time_choice time = words_choice(text, words, "time", time_names);
    setup->is_raw = words_flag(words, "raw");
    setup->options = (struct builder_options){
        .form = words_flag(words, "pipe") ? PERF_FORM_PIPE : PERF_FORM_FILE,
        .arch = words_text(words, "arch", NULL),
        .info_version = (unsigned)words_number(text, words, "version", 1),
        .info_extra_words = (unsigned)words_number(text, words, "extra-words", 0),
        .untimed = time == TIME_CHOICE_NONE,
        .kernel = words_flag(words, "kernel"),
        .snapshot = words_flag(words, "snapshot"),
        .buildid_mmap = words_flag(words, "buildid-mmap"),
        .switches = case_has(text, "switch") || case_has(text, "switch-in"),
        .guest_events = case_has(text, "sched-waking") || case_has(text, "kvm-entry") ||
                        case_has(text, "kvm-exit"),
        .cgroups = case_has(text, "cgroup"),
        .tracepoints = case_has(text, "sys-enter") || case_has(text, "sys-exit") ||
                       case_has(text, "sched-switch"),
    };
    read_clock(setup, text, words);
    read_cpus(setup, text, model_unit(text, words, time));
    if (words_flag(words, "per-thread"))
        read_recorded_threads(setup, text);
    words_refuse_unused(text, words);
}

void case_setup_free(struct case_setup *setup)
{
    VEC_FREE(&setup->units);
    VEC_FREE(&setup->tids);
}
