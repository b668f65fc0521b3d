#include "export/syscalls/syscall_summary.h"

#include "base/text.h"
#include "export/json.h"

#include <inttypes.h>
#include <math.h>

enum {
    NAME_WIDTH = 24,
    TIME_COLUMNS = 5
};

static void write_row(const struct call_totals *row, struct output *output)
{
    const double times_ns[TIME_COLUMNS] = {(double)row->total_ns, (double)row->min_ns, row->mean_ns,
                                           (double)row->max_ns, call_totals_deviation_ns(row)};
    output_printf(output, "  %-*s %9" PRIu64 " %7" PRIu64, NAME_WIDTH, row->name, row->calls,
                  row->errors);
    for (size_t i = 0; i < TIME_COLUMNS; i++) {
        if (row->timed)
            output_printf(output, " %10.3f", times_ns[i] / 1e6);
        else
            output_printf(output, " %10s", "-");
    }
    output_char(output, '\n');
}

static void write_thread(const struct thread_totals *thread, const struct style *style,
                         struct output *output)
{
    style_use(style, output, INK_BOLD);
    output_text(output, thread->task.comm ? thread->task.comm : "?");
    output_printf(output, "/%d", thread->task.tid);
    style_use(style, output, INK_PLAIN);
    output_printf(output, ": %s call%s\n", GROUPED(thread->calls), plural_s(thread->calls));
    style_use(style, output, INK_FAINT);
    output_printf(output, "  %-*s %9s %7s %10s %10s %10s %10s %10s", NAME_WIDTH, "syscall", "calls",
                  "errors", "total ms", "min ms", "avg ms", "max ms", "stddev ms");
    style_use(style, output, INK_PLAIN);
    output_char(output, '\n');
    VEC_FOR (row, &thread->rows)
        write_row(*row, output);
}

void call_summary_write_text(const struct call_summary *summary,
                             const struct summary_losses *losses, const struct style *style,
                             struct output *output)
{
    VEC_FOR (thread, &summary->threads) {
        output_string(output, thread == summary->threads.items ? "" : "\n");
        write_thread(*thread, style, output);
    }
    if (losses->lost_events || losses->malformed_events)
        output_printf(output, "\nNot counted: %s lost and %s malformed events\n",
                      GROUPED(losses->lost_events), GROUPED(losses->malformed_events));
}

static void add_row(struct json_object *rows, const struct call_totals *row)
{
    struct json_object *object = json_add_object(rows, NULL);
    json_add_text(object, "name", row->name);
    json_add_count(object, "calls", row->calls);
    json_add_count(object, "errors", row->errors);
    json_add_count(object, "timed", row->timed);
    json_add_count(object, "total_ns", row->total_ns);
    json_add_count(object, "min_ns", row->min_ns);
    json_add_count(object, "avg_ns", row->timed ? row->total_ns / row->timed : 0);
    json_add_count(object, "max_ns", row->max_ns);
    json_add_count(object, "stddev_ns", (uint64_t)round(call_totals_deviation_ns(row)));
}

void call_summary_write_json(const struct call_summary *summary,
                             const struct summary_losses *losses, struct output *output)
{
    struct json_object *document = json_document_new();
    json_add_count(document, "lost_events", losses->lost_events);
    json_add_count(document, "malformed_events", losses->malformed_events);
    json_add_bool(document, "cut_off", losses->is_cut_off);
    struct json_object *threads = json_add_array(document, "threads");
    VEC_FOR (thread, &summary->threads) {
        struct json_object *object = json_add_object(threads, NULL);
        json_add_id(object, "pid", (*thread)->task.pid);
        json_add_id(object, "tid", (*thread)->task.tid);
        json_add_text(object, "comm", (*thread)->task.comm);
        struct json_object *rows = json_add_array(object, "syscalls");
        VEC_FOR (row, &(*thread)->rows)
            add_row(rows, *row);
    }
    json_document_write(document, output);
}
