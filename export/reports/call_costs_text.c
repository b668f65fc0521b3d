#include "export/reports/call_costs_text.h"

#include "base/text.h"
#include "export/csv.h"
#include "export/reports/saved_report.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    COLUMN = 13
};

static const char *const activity_keys[ACTIVITY_COUNT] = {"running_ns", "kernel_ns",
                                                          "switched_out_ns"};

static void write_duration(struct output *output, uint64_t ns)
{
    if (ns < 1000)
        output_printf(output, " %*" PRIu64 " ns", COLUMN - 3, ns);
    else if (ns < 1000000)
        output_printf(output, " %*.3f us", COLUMN - 3, (double)ns / 1e3);
    else
        output_printf(output, " %*.3f ms", COLUMN - 3, (double)ns / 1e6);
}

static const char *comm_of(const struct call_cost *call)
{
    return call->task.comm ? call->task.comm : UNKNOWN_NAME;
}

static void write_spreads(const struct call_costs *costs, struct output *output)
{
    output_printf(output, "\n%14s %*s %*s %*s\n", "", COLUMN, "Least", COLUMN, "Median", COLUMN,
                  "Greatest");
    output_printf(output, "  Instructions %*s %*s %*s\n", COLUMN,
                  GROUPED(costs->instructions.least), COLUMN, GROUPED(costs->instructions.median),
                  COLUMN, GROUPED(costs->instructions.greatest));
    if (!costs->has_durations)
        return;
    output_string(output, "  Duration    ");
    write_duration(output, costs->duration_ns.least);
    write_duration(output, costs->duration_ns.median);
    write_duration(output, costs->duration_ns.greatest);
    output_char(output, '\n');
}

static void write_slowest(const struct call_costs *costs, bool has_times, struct output *output)
{
    if (has_times)
        output_printf(output, "  %17s", "Start");
    output_printf(output, " %*s", COLUMN, "Instructions");
    if (costs->has_durations)
        output_printf(output, " %*s %*s %*s %*s", COLUMN, "Duration", COLUMN, "Running", COLUMN,
                      "In kernel", COLUMN, "Switched out");
    output_string(output, "  Thread\n");
    VEC_FOR (call, &costs->slowest) {
        if (has_times)
            output_printf(output, "  %7" PRIu64 ".%09" PRIu64, call->start / NS_PER_SECOND,
                          call->start % NS_PER_SECOND);
        output_printf(output, " %*s", COLUMN, GROUPED(call->instructions));
        if (costs->has_durations) {
            write_duration(output, call->duration_ns);
            for (size_t activity = 0; activity < ACTIVITY_COUNT; activity++)
                write_duration(output, call->time_in[activity]);
        }
        output_printf(output, "  %" PRId32 " ", call->task.tid);
        output_text(output, comm_of(call));
        output_char(output, '\n');
    }
}

void call_costs_write_text(const struct call_costs *costs, const struct clock *clock,
                           const struct style *style, struct output *output)
{
    style_use(style, output, INK_BOLD);
    output_text(output, costs->name);
    style_use(style, output, INK_PLAIN);
    output_printf(output, ": %s call%s", GROUPED(costs->whole_calls), plural_s(costs->whole_calls));
    if (costs->partial_calls)
        output_printf(output, ", and %s whose start or end is not in the trace",
                      GROUPED(costs->partial_calls));
    output_char(output, '\n');
    write_spreads(costs, output);
    style_use(style, output, INK_BOLD);
    output_printf(output, "\nThe %s calls", costs->has_durations ? "slowest" : "longest");
    style_use(style, output, INK_PLAIN);
    output_char(output, '\n');
    write_slowest(costs, clock->kind != TIME_NONE, output);
    if (!costs->has_durations)
        output_printf(output, "\nThere are no durations, because %s.\n", clock->shortfall);
}

void call_costs_write_csv(const struct call_costs *costs, const struct clock *clock,
                          struct output *output)
{
    output_string(output, "comm,pid,tid,start_ns,instructions,duration_ns");
    for (size_t activity = 0; activity < ACTIVITY_COUNT; activity++)
        output_printf(output, ",%s", activity_keys[activity]);
    output_char(output, '\n');
    VEC_FOR (call, &costs->slowest) {
        csv_write_name(comm_of(call), output);
        output_printf(output, ",%" PRId32 ",%" PRId32 ",", call->task.pid, call->task.tid);
        if (clock->kind != TIME_NONE)
            output_decimal(output, call->start, 0, ' ');
        output_printf(output, ",%" PRIu64, call->instructions);
        for (size_t column = 0; column <= ACTIVITY_COUNT; column++) {
            output_char(output, ',');
            if (costs->has_durations)
                output_decimal(output, column ? call->time_in[column - 1] : call->duration_ns, 0,
                               ' ');
        }
        output_char(output, '\n');
    }
}

static void add_spread(struct json_object *parent, const char *key, const struct spread *spread)
{
    struct json_object *object = json_add_object(parent, key);
    json_add_count(object, "least", spread->least);
    json_add_count(object, "median", spread->median);
    json_add_count(object, "greatest", spread->greatest);
}

void call_costs_write_json(const struct call_costs *costs, const struct capture *capture,
                           const struct timeline *timeline, struct output *output)
{
    struct json_object *document = json_document_new();
    json_add_text(document, "sym", costs->name);
    json_add_count(document, "calls", costs->whole_calls);
    json_add_count(document, "partial_calls", costs->partial_calls);
    saved_report_add_what_is_lacking(document, capture, timeline_tally(timeline));
    add_spread(document, "instructions", &costs->instructions);
    if (costs->has_durations)
        add_spread(document, "duration_ns", &costs->duration_ns);

    struct json_object *slowest = json_add_array(document, "slowest");
    VEC_FOR (call, &costs->slowest) {
        struct json_object *object = json_add_object(slowest, NULL);
        json_add_text(object, "comm", comm_of(call));
        json_add_id(object, "pid", call->task.pid);
        json_add_id(object, "tid", call->task.tid);
        json_add_count(object, "instructions", call->instructions);
        if (timeline_clock(timeline)->kind != TIME_NONE)
            json_add_count(object, "start_ns", call->start);
        if (!costs->has_durations)
            continue;
        json_add_count(object, "duration_ns", call->duration_ns);
        for (size_t activity = 0; activity < ACTIVITY_COUNT; activity++)
            json_add_count(object, activity_keys[activity], call->time_in[activity]);
    }
    json_document_write(document, output);
}
