#include "export/syscalls/syscall_lines.h"

#include "base/text.h"
#include "export/code_text.h"

#include <inttypes.h>

#define NO_DURATION " (         ): "

enum {
    THOUSAND = 1000,
    TIME_WIDTH = 6,
    DURATION_WIDTH = 2,
};

static void write_milliseconds(struct output *output, uint64_t ns, unsigned width)
{
    uint64_t microseconds = ns / THOUSAND;
    output_decimal(output, microseconds / THOUSAND, width, ' ');
    output_char(output, '.');
    output_decimal(output, microseconds % THOUSAND, 3, '0');
}

static void write_time(const struct syscall_printer *printer, uint64_t time)
{
    struct output *output = printer->output;
    if (!printer->shows_clock_time) {
        write_milliseconds(output, time - min_u64(printer->origin, time), TIME_WIDTH);
        return;
    }
    output_decimal(output, time / NS_PER_SECOND, TIME_WIDTH, ' ');
    output_char(output, '.');
    output_decimal(output, time % NS_PER_SECOND, 9, '0');
}

static void write_task(struct output *output, const struct task *task)
{
    output_text(output, task->comm ? task->comm : "?");
    output_char(output, '/');
    output_signed(output, task->tid, 0, ' ');
    output_char(output, ' ');
}

static void write_frame(struct output *output, const struct map *map, uint64_t address)
{
    output_char(output, '\t');
    code_write_place(output, map, address, (struct place_parts){true, true, true});
    output_char(output, '\n');
}

static size_t frame_limit(const struct syscall_printer *printer)
{
    return printer->max_frames ? printer->max_frames : SIZE_MAX;
}

static void write_recorded_chain(const struct syscall_printer *printer, const struct task *task,
                                 uint64_t time, struct cursor chain)
{
    const struct machine *machine = printer->machine;
    if (!chain.left || !machine)
        return;
    const struct thread *thread = machine_find_thread(machine, task->tid, time);
    for (size_t left = frame_limit(printer); chain.left && left;) {
        uint64_t address = cursor_u64(&chain);
        if (address == CALLCHAIN_USER_DEFERRED)
            return;
        if (address >= CALLCHAIN_FIRST_MARKER)
            continue;
        const struct map *map = machine_find_map(machine, thread, false, address, time);
        write_frame(printer->output,
                    map ? map : machine_find_map(machine, NULL, true, address, time), address);
        left--;
    }
}

static void write_site(const struct syscall_printer *printer, const struct call_site *site)
{
    struct output *output = printer->output;
    output_printf(output, "\t%s%s instruction%s since the last call\n",
                  site->is_lower_bound ? "at least " : "", GROUPED(site->instructions),
                  plural_s(site->instructions));
    for (size_t i = 0; i < site->frames.count && i < frame_limit(printer); i++)
        write_frame(output, site->frames.items[i].map, site->frames.items[i].address);
}

/** The trace's stack is exact, so it takes the place of a recorded one. */
static void write_stack(const struct syscall_printer *printer, const struct call *call)
{
    const struct call_site *site =
        printer->sites ? call_sites_find(printer->sites, &call->task) : NULL;
    if (site) {
        write_site(printer, site);
        return;
    }
    if (printer->sites)
        output_string(printer->output, "\tthe instruction trace does not show this call\n");
    write_recorded_chain(printer, &call->task, call->entry_time,
                         cursor_over(call->chain.items, call->chain.count));
}

static void write_entry(const struct syscall_printer *printer, const struct call *call)
{
    struct output *output = printer->output;
    write_task(output, &call->task);
    if (call->is_restart)
        output_string(output, "[restarted]: ");
    output_string(output, call->syscall->name);
    output_char(output, '(');
    syscall_write_arguments(output, call, &printer->arguments);
    output_char(output, ')');
}

void syscall_printer_announce(const struct syscall_printer *printer, const struct call *call)
{
    write_time(printer, call->entry_time);
    output_string(printer->output, NO_DURATION);
    write_entry(printer, call);
    output_string(printer->output, printer->lacks_exits ? " = ?\n" : " ...\n");
    write_stack(printer, call);
}

void syscall_printer_write_call(const struct syscall_printer *printer, const struct call *call)
{
    struct output *output = printer->output;
    write_time(printer, call_line_time(call));
    if (call_has_duration(call)) {
        output_string(output, " (");
        write_milliseconds(output, call_duration(call), DURATION_WIDTH);
        output_string(output, " ms): ");
    } else {
        output_string(output, NO_DURATION);
    }
    bool is_whole = call->has_entry && !call->is_announced;
    if (is_whole) {
        write_entry(printer, call);
    } else {
        write_task(output, &call->task);
        output_string(output, "... [continued]: ");
        output_string(output, call->syscall->name);
        output_char(output, '(');
        if (call->has_late_detail)
            syscall_write_arguments(output, call, &printer->arguments);
        output_char(output, ')');
    }
    output_string(output, " = ");
    if (call->has_exit)
        syscall_write_result(output, call);
    else if (call->syscall->role == ROLE_EXITS || printer->lacks_exits)
        output_char(output, '?');
    else
        output_string(output, "? [unfinished]");
    output_char(output, '\n');
    if (is_whole)
        write_stack(printer, call);
}

/** Without the padding of a bpf-output event, or the line end of a marker. */
static struct cursor trimmed(struct cursor bytes, uint8_t filler)
{
    while (bytes.left && bytes.at[bytes.left - 1] == filler)
        bytes.left--;
    return bytes;
}

void syscall_printer_write_event(const struct syscall_printer *printer, const struct event *event,
                                 bool is_malformed)
{
    struct output *output = printer->output;
    const struct perf_attr *attr = event->recorded->attr;
    const struct perf_sample *fields = &event->recorded->fields;
    write_time(printer, event->time);
    output_string(output, NO_DURATION);
    write_task(output, &event->task);
    output_text(output, attr->name);
    output_char(output, '(');
    if (is_malformed) {
        output_printf(output, "[malformed payload of %zu bytes]", fields->raw.left);
    } else if (attr->type == ATTR_TYPE_TRACEPOINT) {
        const char *text = tracepoint_formats_print(printer->formats, attr->config, fields->raw);
        syscall_write_bytes(output, trimmed(cursor_over(text, strlen(text)), '\n'), 0);
    } else {
        syscall_write_bytes(output, trimmed(fields->raw, 0), printer->arguments.string_limit);
    }
    output_string(output, ")\n");
    write_recorded_chain(printer, &event->task, event->time, fields->callchain);
}

void syscall_printer_write_sample(const struct syscall_printer *printer, const struct event *event)
{
    struct output *output = printer->output;
    output_padded_text(output, event->recorded->attr->name, 22);
    output_printf(output, " %" PRIu64 ".%09" PRIu64 " ", event->time / NS_PER_SECOND,
                  event->time % NS_PER_SECOND);
    output_text(output, event->task.comm ? event->task.comm : "?");
    output_printf(output, " %d/%d [%d] %zu bytes\n", event->task.pid, event->task.tid, event->cpu,
                  event->recorded->fields.raw.left);
}

void syscall_printer_write_loss(const struct syscall_printer *printer, const struct event *loss)
{
    write_time(printer, loss->time);
    output_printf(printer->output, NO_DURATION "LOST %" PRIu64 " event%s", loss->lost_events,
                  plural_s(loss->lost_events));
    if (loss->cpu >= 0)
        output_printf(printer->output, " on CPU %d", loss->cpu);
    output_char(printer->output, '\n');
}
