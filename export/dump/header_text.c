#include "export/dump/header_text.h"

#include "auxtrace/metadata_block.h"
#include "auxtrace/perf_features.h"
#include "auxtrace/perf_sideband.h"

enum {
    WORD = sizeof(uint64_t),
    ATTR_BYTES_TO_FLAGS_END = 48,
};

static const char *const sample_type_names[] = {
    "IP",
    "TID",
    "TIME",
    "ADDR",
    "READ",
    "CALLCHAIN",
    "ID",
    "CPU",
    "PERIOD",
    "STREAM_ID",
    "RAW",
    "BRANCH_STACK",
    "REGS_USER",
    "STACK_USER",
    "WEIGHT",
    "DATA_SRC",
    "IDENTIFIER",
    "TRANSACTION",
    "REGS_INTR",
    "PHYS_ADDR",
    "AUX",
    "CGROUP",
    "DATA_PAGE_SIZE",
    "CODE_PAGE_SIZE",
    "WEIGHT_STRUCT",
};

static const char *const read_format_names[] = {"TIME_ENABLED", "TIME_RUNNING", "ID", "GROUP",
                                                "LOST"};

static const char *const attr_flag_names[] = {
    "disabled",
    "inherit",
    "pinned",
    "exclusive",
    "exclude_user",
    "exclude_kernel",
    "exclude_hv",
    "exclude_idle",
    "mmap",
    "comm",
    "freq",
    "inherit_stat",
    "enable_on_exec",
    "task",
    "watermark",
    "precise_1",
    "precise_2",
    "mmap_data",
    "sample_id_all",
    "exclude_host",
    "exclude_guest",
    "exclude_callchain_kernel",
    "exclude_callchain_user",
    "mmap2",
    "comm_exec",
    "use_clockid",
    "context_switch",
    "write_backward",
    "namespaces",
    "ksymbol",
    "bpf_event",
    "aux_output",
    "cgroup",
    "text_poke",
    "build_id",
    "inherit_thread",
    "remove_on_exec",
    "sigtrap",
    "defer_callchain",
    "defer_output",
};

/** What follows the flags. An older attr ends sooner. */
static const struct layout_field attr_tail[] = {
    {"wakeup", AS_UNSIGNED, 4},
    {"bp_type", AS_UNSIGNED, 4},
    {"config1", AS_HEX, 8},
    {"config2", AS_HEX, 8},
    {"branch_sample_type", AS_HEX, 8},
    {"regs_user", AS_HEX, 8},
    {"stack_user", AS_UNSIGNED, 4},
    {"clockid", AS_SIGNED, 4},
    {"regs_intr", AS_HEX, 8},
    {"aux_watermark", AS_UNSIGNED, 4},
    {"max_stack", AS_UNSIGNED, 2},
    {"reserved", AS_PADDING, 2},
    {"aux_sample_size", AS_UNSIGNED, 4},
    {"aux_action", AS_HEX, 4},
    {"sig_data", AS_HEX, 8},
    {"config3", AS_HEX, 8},
    {"config4", AS_HEX, 8},
    {0},
};

void header_text_attr(struct field_line *line, const struct perf_attr *attr)
{
    field_unsigned(line, "event", attr->index);
    if (attr->name)
        field_text(line, "name", attr->name);
    field_unsigned(line, "type", attr->type);
    field_hex(line, "config", attr->config);
    field_unsigned(line, perf_attr_has(attr, ATTR_FREQ) ? "frequency" : "period", attr->period);
    field_unsigned(line, "size", attr->bytes.left);
    field_line_break(line);
    field_flags(line, "sample_type", attr->sample_type, sample_type_names,
                ARRAY_SIZE(sample_type_names));
    field_flags(line, "read_format", attr->read_format, read_format_names,
                ARRAY_SIZE(read_format_names));
    field_line_break(line);
    field_flags(line, "flags", attr->flags, attr_flag_names, ARRAY_SIZE(attr_flag_names));
    field_line_break(line);
    struct cursor tail = attr->bytes;
    cursor_skip(&tail, ATTR_BYTES_TO_FLAGS_END);
    field_line_write_layout(line, attr_tail, &tail);
    field_line_break(line);
    field_words(line, "ids", attr->ids);
}

static const char *const feature_names[FEATURE_LAST_KNOWN + 1] = {
    NULL,
    "TRACING_DATA",
    "BUILD_ID",
    "HOSTNAME",
    "OSRELEASE",
    "VERSION",
    "ARCH",
    "NRCPUS",
    "CPUDESC",
    "CPUID",
    "TOTAL_MEM",
    "CMDLINE",
    "EVENT_DESC",
    "CPU_TOPOLOGY",
    "NUMA_TOPOLOGY",
    "BRANCH_STACK",
    "PMU_MAPPINGS",
    "GROUP_DESC",
    "AUXTRACE",
    "STAT",
    "CACHE",
    "SAMPLE_TIME",
    "MEM_TOPOLOGY",
    "CLOCKID",
    "DIR_FORMAT",
    "BPF_PROG_INFO",
    "BPF_BTF",
    "COMPRESSED",
    "CPU_PMU_CAPS",
    "CLOCK_DATA",
    "HYBRID_TOPOLOGY",
    "PMU_CAPS",
    "CPU_DOMAIN_INFO",
    "E_MACHINE",
    "CLN_SIZE",
    "MEMORY_RANGES",
};

static void write_command_line(struct field_line *line, struct cursor section)
{
    uint32_t count = cursor_u32(&section);
    field_text(line, "value", feature_read_string(&section));
    for (uint32_t i = 1; i < count && section.left; i++) {
        output_char(line->output, ' ');
        output_text(line->output, feature_read_string(&section));
    }
}

static void write_event_names(struct field_line *line, struct cursor section)
{
    uint32_t count = cursor_u32(&section);
    uint32_t attr_size = cursor_u32(&section);
    for (; count > 0 && section.left; count--) {
        cursor_skip(&section, attr_size);
        uint32_t id_count = cursor_u32(&section);
        field_text(line, "name", feature_read_string(&section));
        cursor_array(&section, id_count, WORD);
    }
}

static void write_build_ids(struct field_line *line, struct cursor section)
{
    while (section.left) {
        cursor_u32(&section); // record type
        uint16_t misc = cursor_u16(&section);
        uint64_t size = cursor_u16(&section);
        struct cursor body = cursor_split(&section, size - PERF_RECORD_HEADER_SIZE);
        field_line_break(line);
        header_text_build_id(line, misc, &body);
    }
}

void header_text_build_id(struct field_line *line, uint16_t misc, struct cursor *body)
{
    struct build_id_record entry;
    if (!build_id_record_parse(misc, *body, &entry)) {
        body->overrun = true;
        return;
    }
    field_bytes(line, "build_id", cursor_over(entry.id.bytes, entry.id.size));
    field_text(line, "name", entry.name);
}

void header_text_feature(struct field_line *line, uint64_t bit, struct cursor section)
{
    const char *name = bit < ARRAY_SIZE(feature_names) ? feature_names[bit] : NULL;
    field_unsigned(line, "feature", bit);
    output_printf(line->output, " %s", name ? name : "unknown");
    field_unsigned(line, "size", section.left);
    switch (bit) {
    case FEATURE_HOSTNAME:
    case FEATURE_OSRELEASE:
    case FEATURE_VERSION:
    case FEATURE_ARCH:
        field_text(line, "value", feature_read_string(&section));
        break;
    case FEATURE_NRCPUS:
        field_unsigned(line, "present", cursor_u32(&section));
        field_unsigned(line, "online", cursor_u32(&section));
        break;
    case FEATURE_CMDLINE:
        write_command_line(line, section);
        break;
    case FEATURE_EVENT_DESC:
        write_event_names(line, section);
        break;
    case FEATURE_BUILD_ID:
        write_build_ids(line, section);
        break;
    default:
        break;
    }
}

static void write_block(struct field_line *line, struct metadata_block block)
{
    field_line_break(line);
    field_signed(line, "cpu", block.cpu);
    field_text(line, "unit", block.kind->name);
    for (const char *const *name = block.kind->parameters; *name && block.parameters.left; name++)
        field_hex(line, *name, cursor_u64(&block.parameters));
    if (block.parameters.left)
        field_words(line, "more", block.parameters);
}

static void write_coresight_metadata(struct field_line *line, struct cursor *body)
{
    static const struct layout_field head[] = {
        {"version", AS_UNSIGNED, 8},
        {"cpus", AS_UNSIGNED, 4},
        {"pmu_type", AS_UNSIGNED, 4},
        {"snapshot", AS_UNSIGNED, 8},
        {0},
    };
    struct cursor start = *body;
    uint64_t version = cursor_u64(&start);
    output_string(line->output, " CoreSight");
    field_line_write_layout(line, head, body);
    while (body->left) {
        struct metadata_block block;
        if (metadata_block_read(body, version, &block)) {
            write_block(line, block);
            continue;
        }
        // Show what is not understood, as far as the next word that could begin a block.
        struct cursor unknown = *body;
        do
            cursor_skip(body, min_u64(WORD, body->left));
        while (body->left >= WORD && !block_kind_find(load_u64(body->at)));
        field_line_break(line);
        field_words(line, "unknown", cursor_split(&unknown, unknown.left - body->left));
    }
}

void header_text_auxtrace_info(struct field_line *line, struct cursor *body)
{
    uint32_t kind = cursor_u32(body);
    cursor_u32(body); // reserved
    field_unsigned(line, "kind", kind);
    if (kind == AUXTRACE_KIND_CORESIGHT)
        write_coresight_metadata(line, body);
    else
        field_words(line, "words", *body);
}
