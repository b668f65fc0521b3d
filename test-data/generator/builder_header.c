// What describes a recording: its attrs, its features and its first records.
#include "test-data/generator/builder_internal.h"

enum {
    ATTR_SIZE = 128, // the longest that perf 6.1 reads
    ATTR_BYTES_UP_TO_FLAGS = 48,
    FEATURE_STRING_ALIGNMENT = 64,
    EVENT_NAME_SIZE = 64,
};

/** Bits of the cs_etm event's attr.config. */
enum cs_etm_config_bit {
    CONFIG_BRANCH_BROADCAST = 8,
    CONFIG_CYCLE_COUNTS = 12,
    CONFIG_CONTEXT_ID_EL1 = 14,
    CONFIG_CONTEXT_ID_EL2 = 15,
    CONFIG_TIMESTAMPS = 28,
    CONFIG_RETURN_STACK = 29,
};

static uint64_t bit_if(bool condition, unsigned bit)
{
    return (uint64_t)condition << bit;
}

static unsigned event_count(const struct capture_builder *builder)
{
    if (builder->options.guest_events)
        return BUILDER_EVENT_LIMIT;
    return builder->options.tracepoints ? BUILDER_SCHED_WAKING : BUILDER_SYS_ENTER;
}

static uint64_t cs_etm_config(const struct trace_settings *settings)
{
    return bit_if(settings_have(settings, TRCCONFIGR_BRANCH_BROADCAST, 0),
                  CONFIG_BRANCH_BROADCAST) |
           bit_if(settings_have_cycle_counts(settings), CONFIG_CYCLE_COUNTS) |
           bit_if(settings_have_context_id(settings), CONFIG_CONTEXT_ID_EL1) |
           bit_if(settings_have_thread_in_vmid(settings), CONFIG_CONTEXT_ID_EL2) |
           bit_if(settings_have_timestamps(settings), CONFIG_TIMESTAMPS) |
           bit_if(settings_have_return_stack(settings), CONFIG_RETURN_STACK);
}

static uint64_t attr_flags(const struct builder_options *options, enum builder_event event)
{
    bool is_dummy = event == BUILDER_DUMMY;
    bool user_only = is_dummy || (event == BUILDER_CS_ETM && !options->kernel);
    return bit_if(true, ATTR_DISABLED) | bit_if(true, ATTR_SAMPLE_ID_ALL) |
           bit_if(!options->tid_count, ATTR_INHERIT) | bit_if(user_only, ATTR_EXCLUDE_KERNEL) |
           bit_if(user_only, ATTR_EXCLUDE_HV) | bit_if(event <= BUILDER_DUMMY, ATTR_EXCLUDE_GUEST) |
           bit_if(is_dummy, ATTR_MMAP) | bit_if(is_dummy, ATTR_MMAP2) |
           bit_if(is_dummy, ATTR_COMM) | bit_if(is_dummy, ATTR_TASK) |
           bit_if(is_dummy && options->switches, ATTR_CONTEXT_SWITCH);
}

static void pack_attr(struct capture_builder *builder, enum builder_event event)
{
    uint32_t type = ATTR_TYPE_SOFTWARE;
    uint64_t config = SOFTWARE_DUMMY;
    if (event == BUILDER_CS_ETM) {
        type = CS_ETM_PMU_TYPE;
        config = cs_etm_config(&builder->options.units[0].settings);
    } else if (event != BUILDER_DUMMY) {
        type = ATTR_TYPE_TRACEPOINT;
        config = builder_tracepoint_format(event)->id;
    }
    struct packer *body = &builder->body;
    pack_u32(body, type);
    pack_u32(body, ATTR_SIZE);
    pack_u64(body, config);
    pack_u64(body, 1); // the period
    pack_u64(body, builder_sample_type(builder, event));
    pack_u64(body, READ_ID);
    pack_u64(body, attr_flags(&builder->options, event));
    pack_zeros(body, ATTR_SIZE - ATTR_BYTES_UP_TO_FLAGS);
}

static struct error *write_attr(struct capture_builder *builder, enum builder_event event)
{
    pack_attr(builder, event);
    TRY_ALLOC(!builder->body.failed);
    uint64_t *ids = calloc(builder->ring_count, sizeof(*ids));
    TRY_ALLOC(ids);
    for (size_t i = 0; i < builder->ring_count; i++)
        ids[i] = builder_event_id(builder, event, i);
    struct error *error = perf_writer_add_attr(builder->writer, builder->body.bytes.items,
                                               ATTR_SIZE, ids, builder->ring_count);
    free(ids);
    packer_clear(&builder->body);
    return error;
}

static void pack_feature_text(struct packer *body, const char *text, size_t length)
{
    size_t zeros = 1 + padding_for(length + 1, FEATURE_STRING_ALIGNMENT);
    pack_u32(body, (uint32_t)(length + zeros));
    pack_bytes(body, text, length);
    pack_zeros(body, zeros);
}

static void pack_feature_string(struct packer *body, const char *text)
{
    pack_feature_text(body, text, strlen(text));
}

static void write_string_feature(struct capture_builder *builder, enum feature_bit bit,
                                 const char *text)
{
    pack_feature_string(&builder->body, text);
    builder_emit_feature(builder, bit);
}

static void write_cpu_count(struct capture_builder *builder)
{
    uint32_t count = 0;
    for (size_t i = 0; i < builder->options.unit_count; i++)
        count = (uint32_t)max_u64(count, (uint64_t)builder->options.units[i].cpu + 1);
    pack_u32(&builder->body, count); // present
    pack_u32(&builder->body, count); // online
    builder_emit_feature(builder, FEATURE_NRCPUS);
}

static void write_command_line(struct capture_builder *builder)
{
    const char *rest = builder->options.command ? builder->options.command : "perf record";
    struct packer words = {0};
    uint32_t count = 0;
    for (; *rest; count++) {
        size_t length = strcspn(rest, " ");
        pack_feature_text(&words, rest, length);
        rest += length + strspn(rest + length, " ");
    }
    pack_u32(&builder->body, count);
    pack_packer(&builder->body, &words);
    packer_free(&words);
    builder_emit_feature(builder, FEATURE_CMDLINE);
}

static void pack_event_name(struct capture_builder *builder, enum builder_event event)
{
    if (event == BUILDER_CS_ETM) {
        pack_feature_string(&builder->body, builder->options.kernel ? "cs_etm//" : "cs_etm//u");
    } else if (event == BUILDER_DUMMY) {
        pack_feature_string(&builder->body, "dummy:u");
    } else {
        const struct tracepoint_format *format = builder_tracepoint_format(event);
        char name[EVENT_NAME_SIZE];
        snprintf(name, sizeof(name), "%s:%s", format->system, format->name);
        pack_feature_string(&builder->body, name);
    }
}

static void write_event_descriptions(struct capture_builder *builder)
{
    pack_u32(&builder->body, event_count(builder));
    pack_u32(&builder->body, ATTR_SIZE);
    for (unsigned event = 0; event < event_count(builder); event++) {
        pack_attr(builder, event);
        pack_u32(&builder->body, (uint32_t)builder->ring_count);
        pack_event_name(builder, event);
        for (size_t i = 0; i < builder->ring_count; i++)
            pack_u64(&builder->body, builder_event_id(builder, event, i));
    }
    builder_emit_feature(builder, FEATURE_EVENT_DESC);
}

static void write_pmu_mappings(struct capture_builder *builder)
{
    static const struct {
        uint32_t type;
        const char *name;
    } pmus[] = {
        {ATTR_TYPE_SOFTWARE, "software"},
        {ATTR_TYPE_TRACEPOINT, "tracepoint"},
        {CS_ETM_PMU_TYPE, "cs_etm"},
    };
    pack_u32(&builder->body, ARRAY_SIZE(pmus));
    for (size_t i = 0; i < ARRAY_SIZE(pmus); i++) {
        pack_u32(&builder->body, pmus[i].type);
        pack_feature_string(&builder->body, pmus[i].name);
    }
    builder_emit_feature(builder, FEATURE_PMU_MAPPINGS);
}

static void write_time_conversion(struct capture_builder *builder)
{
    const struct clock_conversion *clock = &builder->options.clock;
    struct packer *body = &builder->body;
    pack_u64(body, clock->shift);
    pack_u64(body, clock->mult);
    pack_u64(body, clock->zero);
    pack_u64(body, 0);          // cycles and mask, which serve
    pack_u64(body, UINT64_MAX); // only a counter that wraps
    pack_u8(body, true);        // `zero` is valid
    pack_u8(body, false);       // the counter does not wrap
    pack_align(body, RECORD_ALIGNMENT);
    builder_emit(builder, RECORD_TIME_CONV, 0);
}

static void write_id_index(struct capture_builder *builder)
{
    const struct builder_options *options = &builder->options;
    struct packer *body = &builder->body;
    pack_u64(body, event_count(builder) * builder->ring_count);
    for (unsigned event = 0; event < event_count(builder); event++) {
        for (size_t i = 0; i < builder->ring_count; i++) {
            pack_u64(body, builder_event_id(builder, event, i));
            pack_u64(body, i);
            pack_u64(body, options->tid_count ? UINT64_MAX : (uint64_t)options->units[i].cpu);
            pack_u64(body, options->tid_count ? (uint64_t)options->tids[i] : UINT64_MAX);
        }
    }
    builder_emit(builder, RECORD_ID_INDEX, 0);
}

void builder_write_header(struct capture_builder *builder)
{
    for (unsigned event = 0; event < event_count(builder); event++)
        builder_keep_error(builder, write_attr(builder, event));

    write_string_feature(builder, FEATURE_HOSTNAME, "simulated");
    write_string_feature(builder, FEATURE_OSRELEASE, "6.12.0");
    write_string_feature(builder, FEATURE_ARCH,
                         builder->options.arch ? builder->options.arch : "aarch64");
    write_cpu_count(builder);
    write_command_line(builder);
    write_event_descriptions(builder);
    write_pmu_mappings(builder);
    if (builder->options.tracepoints || builder->options.guest_events)
        builder_write_tracing_data(builder);

    if (builder->options.clock.mult)
        write_time_conversion(builder);
    write_id_index(builder);
    builder_write_auxtrace_info(builder);
}
