#include "export/script/sample_line.h"

const struct map *line_find_map(const struct sample_line *line, uint64_t address)
{
    const struct event *event = line->sample->event;
    const struct machine *machine = line->printer->capture->machine;
    if (event->privilege == PRIVILEGE_GUEST)
        return NULL;
    const struct thread *thread = machine_find_thread(machine, event->task.tid, event->time);
    const struct map *map = machine_find_map(machine, thread, false, address, event->time);
    return map ? map : machine_find_map(machine, NULL, true, address, event->time);
}

static void write_frame(const struct sample_line *line, const struct map *map, uint64_t address,
                        bool follows_call)
{
    output_char(line->output, '\t');
    code_write_frame(line->output, map, address, follows_call, line_parts(line));
    output_char(line->output, '\n');
}

void line_write_recorded_stack(const struct sample_line *line)
{
    output_char(line->output, '\n');
    size_t left = line->printer->max_frames;
    for (struct cursor chain = line->recorded->fields.callchain; chain.left && left;) {
        uint64_t address = cursor_u64(&chain);
        if (address < CALLCHAIN_FIRST_MARKER) {
            write_frame(line, line_find_map(line, address), address, false);
            left--;
        }
    }
}

void line_write_rebuilt_stack(const struct sample_line *line)
{
    output_char(line->output, '\n');
    write_frame(line, line->sample->map, line->sample->ip, false);
    size_t left = line->printer->max_rebuilt_frames - 1;
    for (size_t depth = line->stack->frames.count; depth > 1 && left > 0; depth--, left--) {
        const struct frame *frame = &line->stack->frames.items[depth - 1];
        write_frame(line, frame->caller_map, frame->return_address, frame->origin == CAUSE_CALL);
    }
}

static void write_history_entry(const struct sample_line *line, enum field field,
                                const struct branch *branch, uint64_t flags)
{
    struct output *output = line->output;
    output_char(output, ' ');
    for (int end = 0; end < 2; end++) {
        uint64_t address = end ? branch->to : branch->from;
        if (field == FIELD_BRSTACKSYM) {
            code_write_symbol(output, end ? branch->to_map : branch->from_map, address, true);
        } else {
            output_string(output, "0x");
            output_hex(output, address, 0, ' ');
        }
        output_char(output, '/');
    }
    output_string(output, bit_is_set(flags, 0) ? "M/" : bit_is_set(flags, 1) ? "P/" : "-/");
    output_string(output, bit_is_set(flags, 2) ? "X/" : "-/");
    output_string(output, bit_is_set(flags, 3) ? "A/" : "-/");
    output_decimal(output, bit_field(flags, 19, 4), 0, ' ');
    output_string(output, "/ ");
}

void line_write_history(const struct sample_line *line, enum field field)
{
    // Trace knows nothing of prediction, but the tools that read these lines expect perf's P.
    const uint64_t predicted = 2;
    const struct branch_history *history = line->sample->history;
    for (uint32_t age = 0; history && age < history->count; age++)
        write_history_entry(line, field, branch_history_at(history, age), predicted);
    if (!line->recorded)
        return;
    for (struct cursor entries = line->recorded->fields.branches; entries.left;) {
        struct branch branch = {.from = cursor_u64(&entries)};
        branch.to = cursor_u64(&entries);
        branch.from_map = line_find_map(line, branch.from);
        branch.to_map = line_find_map(line, branch.to);
        write_history_entry(line, field, &branch, cursor_u64(&entries));
    }
}
