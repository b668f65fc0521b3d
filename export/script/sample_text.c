#include "export/script/sample_text.h"

#include "base/text.h"
#include "export/script/sample_line.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    COMM_WIDTH = 16,
    ID_WIDTH = 5
};

void synthetic_event_name(const struct capture *capture, const char *base,
                          char name[SYNTHETIC_NAME_SIZE])
{
    const struct perf_attr *attr = capture->trace_attr;
    if (!attr) {
        snprintf(name, SYNTHETIC_NAME_SIZE, "%s", base);
        return;
    }
    // The traced event's modifiers, by perf's rules for leaving out the defaults.
    bool no_kernel = perf_attr_has(attr, ATTR_EXCLUDE_KERNEL);
    bool no_user = perf_attr_has(attr, ATTR_EXCLUDE_USER);
    bool no_hypervisor = perf_attr_has(attr, ATTR_EXCLUDE_HV);
    bool no_host = perf_attr_has(attr, ATTR_EXCLUDE_HOST);
    bool no_guest = perf_attr_has(attr, ATTR_EXCLUDE_GUEST);
    bool names_levels = no_kernel || no_user || no_hypervisor;
    bool names_sides = no_host || no_guest == names_levels;
    snprintf(name, SYNTHETIC_NAME_SIZE, "%s%s%s%s%s%s%s", base,
             names_levels || names_sides ? ":" : "", names_levels && !no_kernel ? "k" : "",
             names_levels && !no_user ? "u" : "", names_levels && !no_hypervisor ? "h" : "",
             names_sides && !no_host ? "H" : "", names_sides && !no_guest ? "G" : "");
}

void sample_printer_init(struct sample_printer *printer, const struct itrace *itrace)
{
    const struct capture *capture = printer->capture;
    synthetic_event_name(capture, "instructions", printer->instructions_name);
    synthetic_event_name(capture, "branches", printer->branches_name);
    printer->max_frames = printer->max_frames ? printer->max_frames : SIZE_MAX;
    printer->max_rebuilt_frames = (size_t)min_u64(printer->max_frames, itrace->stack_depth);
    uint64_t width = 0;
    if (capture->units.units.count)
        width = max_u64(itrace->wants_instructions ? strlen(printer->instructions_name) : 0,
                        itrace->wants_branches ? strlen(printer->branches_name) : 0);
    VEC_FOR (attr, &capture->attrs)
        width = max_u64(width, text_width((*attr)->name));
    printer->event_width = (int)min_u64(width, OUTPUT_LONGEST_FIELD);
}

static void write_task(const struct sample_line *line)
{
    struct output *output = line->output;
    const struct task *task = &line->sample->event->task;
    if (line_shows(line, FIELD_COMM)) {
        char nameless[16];
        if (!task->comm)
            snprintf(nameless, sizeof(nameless), ":%" PRId32, task->tid);
        output_padded_text(output, task->comm ? task->comm : nameless, COMM_WIDTH);
        output_char(output, ' ');
    }
    if (line_shows(line, FIELD_PID) && line_shows(line, FIELD_TID)) {
        output_signed(output, task->pid, ID_WIDTH, ' ');
        output_char(output, '/');
        output_signed(output, task->tid, 0, ' ');
        int digits = task->tid < 0 ? 2
                                   : 1 + (task->tid > 9) + (task->tid > 99) + (task->tid > 999) +
                                         (task->tid > 9999);
        output_repeat(output, " ", ID_WIDTH + 1 - (size_t)digits);
    } else if (line_shows(line, FIELD_PID) || line_shows(line, FIELD_TID)) {
        output_signed(output, line_shows(line, FIELD_PID) ? task->pid : task->tid, ID_WIDTH, ' ');
        output_char(output, ' ');
    }
    if (line_shows(line, FIELD_CGROUP)) {
        output_text(output, task->cgroup ? task->cgroup : "[unknown]");
        output_char(output, ' ');
    }
}

uint64_t sample_printer_take_time(struct sample_printer *printer, uint64_t time)
{
    if (printer->time_base == TIME_FROM_ZERO)
        return time;
    uint64_t base = printer->has_shown_time ? printer->base_time : time;
    printer->base_time = printer->time_base == TIME_FROM_PREVIOUS ? time : base;
    printer->has_shown_time = true;
    return time - min_u64(base, time);
}

void sample_printer_write_time(const struct sample_printer *printer, uint64_t time)
{
    struct output *output = printer->output;
    uint64_t fraction = time % NS_PER_SECOND;
    output_decimal(output, time / NS_PER_SECOND, 5, ' ');
    output_char(output, '.');
    if (printer->shows_nanoseconds)
        output_decimal(output, fraction, 9, '0');
    else
        output_decimal(output, fraction / 1000, 6, '0');
    output_string(output, ": ");
}

static bool has_time(const struct sample_line *line)
{
    if (line->recorded)
        return line->recorded->attr->sample_type & SAMPLE_TIME;
    return event_is_from_record(line->sample->event) ? line->printer->capture->is_timed
                                                     : line->printer->trace_has_time;
}

static void write_task_and_cpu(const struct sample_line *line)
{
    static const char *const privileges[] = {"U     ", "K     ", "G     "};
    const struct sample *sample = line->sample;
    struct output *output = line->output;
    write_task(line);
    if (line_shows(line, FIELD_CPU) && sample->event->cpu >= 0) {
        output_char(output, '[');
        output_decimal(output, (uint64_t)sample->event->cpu, 3, '0');
        output_string(output, "] ");
    }
    if (line_shows(line, FIELD_MISC))
        output_string(output, privileges[sample->event->privilege]);
}

/** Who, where and when. */
static void write_origin(const struct sample_line *line)
{
    write_task_and_cpu(line);
    if (line_shows(line, FIELD_TIME) && has_time(line))
        sample_printer_write_time(line->printer,
                                  sample_printer_take_time(line->printer, line->sample->time));
}

static void write_event(const struct sample_line *line)
{
    const struct sample_printer *printer = line->printer;
    const struct sample *sample = line->sample;
    struct output *output = line->output;
    if (line_shows(line, FIELD_PERIOD)) {
        output_decimal(output, sample->period, 10, ' ');
        output_char(output, ' ');
    }
    if (line_shows(line, FIELD_EVENT)) {
        const char *name = line->is_branch ? printer->branches_name : printer->instructions_name;
        output_padded_text(output, line->recorded ? line->recorded->attr->name : name,
                           printer->event_width);
        output_string(output, ": ");
    }
    if (line_shows(line, FIELD_FLAGS))
        code_write_flags(output, sample->flags);
}

static void write_place(const struct sample_line *line, const struct map *map, uint64_t address)
{
    code_write_place(line->output, map, address, line_parts(line));
}

static void write_instruction(const struct sample_line *line)
{
    const struct sample *sample = line->sample;
    const uint8_t *code = line->recorded ? NULL : map_code_at(sample->map, sample->ip, 2);
    unsigned size = code ? instruction_size(sample->isa, code) : 0;
    if (!code || !map_code_at(sample->map, sample->ip, size))
        size = 0;
    if (line_shows(line, FIELD_INSNLEN)) {
        output_string(line->output, " ilen: ");
        output_decimal(line->output, size, 0, ' ');
    }
    if (line_shows(line, FIELD_INSN) && size) {
        output_string(line->output, " insn:");
        for (unsigned i = 0; i < size; i++) {
            output_char(line->output, ' ');
            output_hex(line->output, code[i], 2, '0');
        }
    }
}

static void write_addresses(const struct sample_line *line)
{
    const struct sample *sample = line->sample;
    struct output *output = line->output;
    if (line_shows(line, FIELD_ADDR) && !line->is_branch)
        output_hex(output, sample->target, ADDRESS_WIDTH, ' ');
    if (line_shows(line, FIELD_IP) && line->recorded && line->recorded->fields.callchain.left) {
        line_write_recorded_stack(line);
    } else if (line_shows(line, FIELD_IP) && line->stack) {
        line_write_rebuilt_stack(line);
    } else if (line_shows(line, FIELD_IP)) {
        output_char(output, ' ');
        write_place(line, sample->map, sample->ip);
    }
    if (line->is_branch && line->fields.shows_target) {
        output_string(output, " => ");
        write_place(line, line->recorded ? line_find_map(line, sample->target) : sample->target_map,
                    sample->target);
    }
}

/** What follows the addresses. As in perf, a branch has its IPC first and an instruction last. */
static void write_details(const struct sample_line *line)
{
    struct sample_code *code = &line->printer->code;
    if (line_shows(line, FIELD_IPC) && line->is_branch)
        sample_code_write_ipc(code, line->output);
    if (line_shows(line, FIELD_SRCLINE))
        sample_code_write_source(code, line->output);
    if (line_shows(line, FIELD_BRSTACK) || line_shows(line, FIELD_BRSTACKSYM))
        line_write_history(line,
                           line_shows(line, FIELD_BRSTACK) ? FIELD_BRSTACK : FIELD_BRSTACKSYM);
    if (line_shows(line, FIELD_INSN) || line_shows(line, FIELD_INSNLEN))
        write_instruction(line);
    if (line_shows(line, FIELD_DISASM))
        sample_code_write_text(code, line->sample, line->output);
    if (line_shows(line, FIELD_IPC) && !line->is_branch)
        sample_code_write_ipc(code, line->output);
}

static void write_gap(const struct sample_line *line)
{
    const struct event *gap = line->sample->event;
    output_printf(line->output, "gap: %s", gap_reason_name(gap->detail));
    if (gap->address)
        output_printf(line->output, " at %" PRIx64, gap->address);
    if (gap->map) {
        output_string(line->output, " (");
        output_text(line->output, gap->map->image->identity.name);
        output_char(line->output, ')');
    }
    if (gap->lost_bytes)
        output_printf(line->output, ", %" PRIu64 " bytes", gap->lost_bytes);
}

static void write_switch(const struct sample_line *line)
{
    const struct recorded_switch *switched = line->sample->event->switched;
    const char *way = !switched->is_out ? "IN" : switched->is_preempted ? "OUT preempt" : "OUT";
    output_printf(line->output, "PERF_RECORD_SWITCH%s %-11s",
                  switched->is_cpu_wide ? "_CPU_WIDE" : "", way);
    if (switched->is_cpu_wide)
        output_printf(line->output, "  %s pid/tid: %5" PRId32 "/%-5" PRId32,
                      switched->is_out ? "next" : "prev", switched->other.pid, switched->other.tid);
}

static enum event_type type_of(const struct recorded_sample *recorded)
{
    // The first three types have the numbers of their attrs.
    return recorded ? (enum event_type)min_u64(recorded->attr->type, EVENT_TYPE_OTHER)
                    : EVENT_TYPE_HARDWARE;
}

/** As `inject` writes them. */
static bool is_branch_event(const struct perf_attr *attr)
{
    return attr->type == ATTR_TYPE_HARDWARE && attr->config == HARDWARE_BRANCHES &&
           attr->period == 1 && attr->sample_type & SAMPLE_ADDR;
}

static struct sample_line line_of(struct sample_printer *printer, const struct sample *sample,
                                  const struct thread_stack *stack)
{
    const struct recorded_sample *recorded =
        sample->kind == SAMPLE_OF_RECORD ? sample->event->recorded : NULL;
    return (struct sample_line){
        .printer = printer,
        .output = printer->output,
        .sample = sample,
        .recorded = recorded,
        .stack = stack,
        .fields = printer->fields.by_type[type_of(recorded)],
        .is_branch = recorded ? is_branch_event(recorded->attr) : sample->kind == SAMPLE_OF_BRANCH,
    };
}

/** All that follows the time. */
static void write_body(const struct sample_line *line)
{
    const struct sample *sample = line->sample;
    const struct recorded_sample *recorded = line->recorded;
    if (sample->kind == SAMPLE_OF_GAP) {
        write_gap(line);
    } else if (sample->kind == SAMPLE_OF_SWITCH) {
        write_switch(line);
    } else if (sample->kind == SAMPLE_OF_LOSS) {
        output_printf(line->output, "PERF_RECORD_LOST lost %" PRIu64, sample->event->lost_events);
    } else {
        write_event(line);
        if (recorded && line_shows(line, FIELD_TRACE) &&
            recorded->attr->type == ATTR_TYPE_TRACEPOINT)
            output_text(line->output,
                        tracepoint_formats_print(line->printer->capture->formats,
                                                 recorded->attr->config, recorded->fields.raw));
        write_addresses(line);
        write_details(line);
    }
    output_char(line->output, '\n');
}

void sample_printer_write_origin(struct sample_printer *printer, const struct sample *sample)
{
    write_origin(&(struct sample_line){.printer = printer,
                                       .output = printer->output,
                                       .sample = sample,
                                       .fields = printer->fields.by_type[EVENT_TYPE_HARDWARE]});
}

void sample_printer_write_task(struct sample_printer *printer, const struct sample *sample)
{
    const struct sample_line line = line_of(printer, sample, NULL);
    write_task_and_cpu(&line);
}

void sample_printer_write_body(struct sample_printer *printer, const struct sample *sample)
{
    const struct sample_line line = line_of(printer, sample, NULL);
    write_body(&line);
}

void sample_printer_write(struct sample_printer *printer, const struct sample *sample,
                          const struct thread_stack *stack)
{
    const struct sample_line line = line_of(printer, sample, stack);
    if (!line.fields.bits)
        return;
    write_origin(&line);
    write_body(&line);
}
