#include "export/dump/header_text.h"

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

/** A length, then that many bytes with a NUL among them. */
static const char *read_string(struct cursor *section)
{
    struct cursor field = cursor_split(section, cursor_u32(section));
    return cursor_string(&field);
}

static void write_command_line(struct field_line *line, struct cursor section)
{
    uint32_t count = cursor_u32(&section);
    field_text(line, "value", read_string(&section));
    for (uint32_t i = 1; i < count && section.left; i++) {
        output_char(line->output, ' ');
        output_text(line->output, read_string(&section));
    }
}

static void write_event_names(struct field_line *line, struct cursor section)
{
    uint32_t count = cursor_u32(&section);
    uint32_t attr_size = cursor_u32(&section);
    for (; count > 0 && section.left; count--) {
        cursor_skip(&section, attr_size);
        uint32_t id_count = cursor_u32(&section);
        field_text(line, "name", read_string(&section));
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
        field_text(line, "value", read_string(&section));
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

static const struct block_kind {
    uint64_t magic;
    const char *name;
    uint64_t version_0_count; // that version does not say how many parameters follow
    const char *parameters[10];
} block_kinds[] = {
    {CS_MAGIC_ETMV3, "ETMv3 or PTM", 4, {"ETMCR", "ETMTRACEIDR", "ETMCCER", "ETMIDR"}},
    {CS_MAGIC_ETMV4,
     "ETMv4",
     7,
     {"TRCCONFIGR", "TRCTRACEIDR", "TRCIDR0", "TRCIDR1", "TRCIDR2", "TRCIDR8", "TRCAUTHSTATUS",
      "TS_SOURCE"}},
    {CS_MAGIC_ETE,
     "ETE",
     8,
     {"TRCCONFIGR", "TRCTRACEIDR", "TRCIDR0", "TRCIDR1", "TRCIDR2", "TRCIDR8", "TRCAUTHSTATUS",
      "TRCDEVARCH", "TS_SOURCE"}},
};

static const struct block_kind *block_kind_find(uint64_t magic)
{
    for (size_t i = 0; i < ARRAY_SIZE(block_kinds); i++) {
        if (block_kinds[i].magic == magic)
            return &block_kinds[i];
    }
    return NULL;
}

/** Consumes one CPU's block. False, with nothing consumed, if no whole one comes next. */
static bool write_block(struct field_line *line, uint64_t version, struct cursor *body)
{
    struct cursor rest = *body;
    const struct block_kind *kind = block_kind_find(cursor_u64(&rest));
    if (!kind)
        return false;
    int64_t cpu = (int64_t)cursor_u64(&rest);
    uint64_t count = version == 0 ? kind->version_0_count : cursor_u64(&rest);
    const uint8_t *words = cursor_array(&rest, count, WORD);
    if (rest.overrun)
        return false;

    struct cursor parameters = cursor_over(words, (size_t)count * WORD);
    field_line_break(line);
    field_signed(line, "cpu", cpu);
    field_text(line, "unit", kind->name);
    for (const char *const *name = kind->parameters; *name && parameters.left; name++)
        field_hex(line, *name, cursor_u64(&parameters));
    if (parameters.left)
        field_words(line, "more", parameters);
    *body = rest;
    return true;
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
        if (write_block(line, version, body))
            continue;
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
