#include "export/dump/range_text.h"

#include <inttypes.h>

static const char *const isa_names[] = {[ISA_A64] = "A64", [ISA_A32] = "A32", [ISA_T32] = "T32"};

static const char *const exit_names[] = {
    [EXIT_PLAIN] = "no-branch",
    [EXIT_WAYPOINT] = "waypoint",
    [EXIT_JUMP] = "jump",
    [EXIT_CALL] = "call",
    [EXIT_INDIRECT_JUMP] = "indirect-jump",
    [EXIT_INDIRECT_CALL] = "indirect-call",
    [EXIT_RETURN] = "return",
    [EXIT_EXCEPTION_RETURN] = "exception-return",
};

static const char *const exception_names[] = {
    [EXCEPTION_OTHER] = "other",
    [EXCEPTION_SYSTEM_CALL] = "system-call",
    [EXCEPTION_INTERRUPT] = "interrupt",
    [EXCEPTION_FAULT] = "fault",
};

static bool passes(const struct filter *filter, const struct event *event, uint64_t address,
                   uint64_t time)
{
    struct sample sample = {.event = event, .time = time, .ip = address, .map = event->map};
    return filter_passes_sample(filter, &sample);
}

static void write_hex_column(struct output *output, uint64_t number)
{
    output_string(output, "0x");
    output_hex(output, number, 0, ' ');
    output_char(output, ' ');
}

static void end_line(struct output *output, const struct event *event)
{
    output_string(output, " tid=");
    output_signed(output, event->task.tid, 0, ' ');
    output_string(output, " cpu=");
    output_signed(output, event->cpu, 0, ' ');
    output_char(output, '\n');
}

static void write_range(struct output *output, const struct event *event, const struct range *range)
{
    bool falls_through = exit_is_branch(range->exit) && !range_is_taken(range);
    write_hex_column(output, event->trace_id);
    write_hex_column(output, range->start);
    write_hex_column(output, range_end(range));
    output_decimal(output, range->instructions, 0, ' ');
    output_char(output, ' ');
    output_string(output, isa_names[range_isa(range)]);
    output_char(output, ' ');
    output_string(output, falls_through ? "not-taken" : exit_names[range->exit]);
    end_line(output, event);
}

static bool write_ranges(struct output *output, const struct filter *filter,
                         const struct event *event)
{
    bool is_filtered = !filter_is_empty(filter);
    bool has_written = false;
    uint64_t instructions_before = 0;
    for (uint32_t i = 0; i < event->range_count; i++) {
        const struct range *range = &event->ranges[i];
        if (!is_filtered ||
            passes(filter, event, range->start, event_time_of(event, instructions_before))) {
            write_range(output, event, range);
            has_written = true;
        }
        instructions_before += range->instructions;
    }
    return has_written;
}

static void write_exception(struct output *output, const struct event *event)
{
    output_printf(output, "# 0x%x exception %s number=%u", event->trace_id,
                  exception_names[event->detail], event->exception_number);
    if (event->address)
        output_printf(output, " return=0x%" PRIx64, event->address);
    end_line(output, event);
}

static void write_gap(struct output *output, const struct event *event)
{
    output_printf(output, "# 0x%x gap %s", event->trace_id, gap_reason_name(event->detail));
    if (event->address)
        output_printf(output, " at=0x%" PRIx64, event->address);
    if (event->lost_bytes)
        output_printf(output, " bytes=%" PRIu64, event->lost_bytes);
    end_line(output, event);
}

bool range_text_write(struct output *output, const struct filter *filter, const struct event *event)
{
    if (event->kind == EVENT_RANGES)
        return write_ranges(output, filter, event);
    bool is_new_gap = event->kind == EVENT_GAP && event->is_start;
    if ((!is_new_gap && event->kind != EVENT_EXCEPTION) ||
        !passes(filter, event, event->address, event->time))
        return false;
    if (is_new_gap)
        write_gap(output, event);
    else
        write_exception(output, event);
    return true;
}
