#include "export/dump/sample_fields_text.h"

struct word_field {
    uint64_t bit;
    const char *name;
    void (*write)(struct field_line *line, const char *name, uint64_t value);
    uint64_t value;
};

static void write_times(struct field_line *line, uint64_t format, struct cursor *values)
{
    if (format & READ_TIME_ENABLED)
        field_unsigned(line, "enabled", cursor_u64(values));
    if (format & READ_TIME_RUNNING)
        field_unsigned(line, "running", cursor_u64(values));
}

void sample_fields_text_counters(struct field_line *line, uint64_t read_format,
                                 struct cursor *values)
{
    bool is_group = read_format & READ_GROUP;
    uint64_t count = is_group ? cursor_u64(values) : 1;
    if (is_group) {
        field_unsigned(line, "counters", count);
        write_times(line, read_format, values);
    }
    for (; count > 0 && !values->overrun; count--) {
        field_unsigned(line, "value", cursor_u64(values));
        if (!is_group)
            write_times(line, read_format, values);
        if (read_format & READ_ID)
            field_hex(line, "id", cursor_u64(values));
        if (read_format & READ_LOST)
            field_unsigned(line, "lost", cursor_u64(values));
    }
}

static void write_words(struct field_line *line, uint64_t type, const struct perf_sample *sample)
{
    const struct word_field fields[] = {
        {SAMPLE_IDENTIFIER | SAMPLE_ID, "id", field_hex, sample->id},
        {SAMPLE_IP, "ip", field_hex, sample->ip},
        {SAMPLE_ADDR, "addr", field_hex, sample->addr},
        {SAMPLE_STREAM_ID, "stream_id", field_hex, sample->stream_id},
        {SAMPLE_PERIOD, "period", field_unsigned, sample->period},
        {SAMPLE_WEIGHT, "weight", field_unsigned, sample->weight},
        {SAMPLE_WEIGHT_STRUCT, "weight1", field_unsigned, bit_field(sample->weight, 31, 0)},
        {SAMPLE_WEIGHT_STRUCT, "weight2", field_unsigned, bit_field(sample->weight, 47, 32)},
        {SAMPLE_WEIGHT_STRUCT, "weight3", field_unsigned, bit_field(sample->weight, 63, 48)},
        {SAMPLE_DATA_SRC, "data_src", field_hex, sample->data_src},
        {SAMPLE_TRANSACTION, "transaction", field_hex, sample->transaction},
        {SAMPLE_PHYS_ADDR, "phys_addr", field_hex, sample->phys_addr},
        {SAMPLE_DATA_PAGE_SIZE, "data_page_size", field_unsigned, sample->data_page_size},
        {SAMPLE_CODE_PAGE_SIZE, "code_page_size", field_unsigned, sample->code_page_size},
        {SAMPLE_CGROUP, "cgroup", field_unsigned, sample->cgroup}, // last, for its path to follow
    };
    for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
        if (type & fields[i].bit)
            fields[i].write(line, fields[i].name, fields[i].value);
    }
}

static void write_branches(struct field_line *line, const struct perf_attr *attr,
                           const struct perf_sample *sample)
{
    field_line_break(line);
    field_unsigned(line, "branches", sample->branches.left / BRANCH_ENTRY_BYTES);
    if (attr->branch_sample_type & BRANCH_SAMPLE_HW_INDEX)
        field_signed(line, "hw_index", (int64_t)sample->branch_hw_index);
    struct cursor counters = sample->branch_counters;
    for (struct cursor entries = sample->branches; entries.left;) {
        field_line_break(line);
        field_hex(line, "from", cursor_u64(&entries));
        field_hex(line, "to", cursor_u64(&entries));
        field_hex(line, "flags", cursor_u64(&entries));
        if (counters.left)
            field_hex(line, "counters", cursor_u64(&counters));
    }
}

static void write_registers(struct field_line *line, const char *name, struct cursor registers)
{
    field_line_break(line);
    field_unsigned(line, "abi", cursor_u64(&registers));
    field_words(line, name, registers);
}

static void write_lists(struct field_line *line, const struct perf_attr *attr,
                        const struct perf_sample *sample)
{
    uint64_t type = attr->sample_type;
    if (type & SAMPLE_READ) {
        struct cursor values = sample->read;
        field_line_break(line);
        sample_fields_text_counters(line, attr->read_format, &values);
    }
    if (type & SAMPLE_CALLCHAIN) {
        field_line_break(line);
        field_words(line, "callchain", sample->callchain);
    }
    if (type & SAMPLE_RAW) {
        field_line_break(line);
        field_bytes(line, "raw", sample->raw);
    }
    if (type & SAMPLE_BRANCH_STACK)
        write_branches(line, attr, sample);
    if (type & SAMPLE_REGS_USER)
        write_registers(line, "regs_user", sample->regs_user);
    if (type & SAMPLE_STACK_USER) {
        field_line_break(line);
        field_unsigned(line, "stack_size", sample->stack_user.left);
        field_unsigned(line, "stack_used", sample->stack_user_used);
    }
    if (type & SAMPLE_REGS_INTR)
        write_registers(line, "regs_intr", sample->regs_intr);
    if (type & SAMPLE_AUX) {
        field_line_break(line);
        field_unsigned(line, "aux_size", sample->aux.left);
    }
}

void sample_fields_text(struct field_line *line, const struct perf_attr *attr,
                        const struct perf_sample *sample, const char *cgroup_path)
{
    write_words(line, attr->sample_type, sample);
    if (attr->sample_type & SAMPLE_CGROUP && cgroup_path) {
        output_char(line->output, ' ');
        output_text(line->output, cgroup_path);
    }
    write_lists(line, attr, sample);
}
