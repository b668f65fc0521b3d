#include "export/script/sample_code.h"

#include <inttypes.h>

struct error *sample_code_init(struct sample_code *code, const struct field_choice *fields)
{
    struct field_set of_trace = fields->by_type[EVENT_TYPE_HARDWARE];
    for (size_t type = 0; type < EVENT_TYPE_COUNT; type++)
        code->wants_source |= field_set_has(fields->by_type[type], FIELD_SRCLINE);
    code->wants_ipc = field_set_has(of_trace, FIELD_IPC);
    return field_set_has(of_trace, FIELD_DISASM) ? disassembler_new(&code->disassembler) : NULL;
}

void sample_code_free(struct sample_code *code)
{
    disassembler_free(code->disassembler);
    source_lines_free(&code->lines);
    VEC_FREE(&code->lanes);
}

static void count_event(struct ipc_lane *lane, const struct event *event)
{
    if (event->kind == EVENT_GAP) {
        *lane = (struct ipc_lane){.tid = lane->tid, .is_after_gap = true};
        return;
    }
    if (event->kind == EVENT_RANGES)
        lane->uncounted += event->instructions;
    if (!event->cycles)
        return;
    if (!lane->is_after_gap) {
        lane->ready.instructions += lane->uncounted;
        lane->ready.cycles += event->cycles;
    }
    lane->uncounted = 0;
    lane->is_after_gap = false;
}

static bool is_of_last_instruction(const struct sample *sample)
{
    const struct event *event = sample->event;
    return event->kind == EVENT_RANGES && sample->range_index + 1 == event->range_count &&
           sample->ip == range_last_address(&event->ranges[sample->range_index]);
}

/** Cycles are counted at the ends of events, and shown by the first sample at or after that. */
static struct error *take_cycles(struct sample_code *code, const struct sample *sample)
{
    const struct event *event = sample->event;
    while (code->lanes.count <= event->lane)
        TRY_ALLOC(VEC_PUSH(&code->lanes, (struct ipc_lane){.tid = event->task.tid}));
    struct ipc_lane *lane = &code->lanes.items[event->lane];
    if (lane->tid != event->task.tid)
        *lane = (struct ipc_lane){.tid = event->task.tid, .is_after_gap = lane->is_after_gap};

    bool is_end = sample->kind == SAMPLE_OF_EVENT_END;
    if (!lane->has_counted_event && (is_end || is_of_last_instruction(sample))) {
        count_event(lane, event);
        lane->has_counted_event = true;
    }
    if (is_end) {
        lane->has_counted_event = false;
    } else {
        code->span = lane->ready;
        lane->ready = (struct cycle_span){0};
    }
    return NULL;
}

struct error *sample_code_take(struct sample_code *code, const struct sample *sample)
{
    code->place = NULL;
    code->span = (struct cycle_span){0};
    if (code->wants_ipc && !event_is_from_record(sample->event))
        TRY(take_cycles(code, sample));
    if (!code->wants_source || !sample->map || !sample->ip)
        return NULL;
    return source_lines_find(&code->lines, sample->map->image,
                             map_offset_of(sample->map, sample->ip), &code->place);
}

void sample_code_write_source(const struct sample_code *code, struct output *output)
{
    if (!code->place)
        return;
    output_string(output, "\n  ");
    output_text(output, path_base_name(code->place->file));
    output_char(output, ':');
    output_decimal(output, code->place->line, 0, ' ');
}

void sample_code_write_ipc(const struct sample_code *code, struct output *output)
{
    struct cycle_span span = code->span;
    if (!span.instructions || !span.cycles)
        return;
    uint64_t hundredths = span.instructions * 100 / span.cycles; // cut, not rounded, as in perf
    output_printf(output, " \t IPC: %" PRIu64 ".%02" PRIu64 " (%" PRIu64 "/%" PRIu64 ") ",
                  hundredths / 100, hundredths % 100, span.instructions, span.cycles);
}

void sample_code_write_text(struct sample_code *code, const struct sample *sample,
                            struct output *output)
{
    if (event_is_from_record(sample->event) || !sample->ip ||
        !map_code_at(sample->map, sample->ip, 2))
        return;
    struct image_instruction place = {.image = sample->map->image,
                                      .offset = map_offset_of(sample->map, sample->ip),
                                      .address = sample->ip,
                                      .isa = sample->isa};
    char text[INSTRUCTION_TEXT_SIZE];
    if (!image_instruction_read(&place))
        return;
    output_string(output, "\t\t");
    output_text(output, disassembler_text(code->disassembler, &place, text));
}
