#include "export/reports/children_table.h"

#include "base/text.h"
#include "export/csv.h"
#include "export/reports/saved_report.h"

#include <inttypes.h>

enum {
    LINKS_SHOWN = 5
};

static const char *file_of(const struct function *function)
{
    return function->image ? function->image->identity.name : UNKNOWN_NAME;
}

static const char *comm_of(const struct function_cost *cost)
{
    return cost->task.comm ? cost->task.comm : UNKNOWN_NAME;
}

static const struct function *far_end(const struct call_link *link, bool is_caller)
{
    return is_caller ? link->caller->function : link->callee->function;
}

struct page {
    const struct children_report *report;
    const struct style *style;
    struct output *output;
    int width; // of a count
};

static void write_links(const struct page *page, const link_list *links, bool are_callers)
{
    const char *relation = are_callers ? "from" : "to";
    style_use(page->style, page->output, INK_FAINT);
    for (size_t i = 0; i < links->count && i < LINKS_SHOWN; i++) {
        const struct call_link *link = links->items[i];
        output_printf(page->output, "%17s  %*s  %*s    %-4s ", "", page->width,
                      GROUPED(link->inclusive), page->width, GROUPED(link->calls), relation);
        output_text(page->output, far_end(link, are_callers)->name);
        output_char(page->output, '\n');
    }
    if (links->count > LINKS_SHOWN)
        output_printf(page->output, "%*s    %-4s %zu more\n", 21 + 2 * page->width, "", relation,
                      links->count - LINKS_SHOWN);
    style_use(page->style, page->output, INK_PLAIN);
}

static void write_text_row(const struct page *page, const struct function_cost *cost)
{
    const struct children_report *report = page->report;
    struct output *output = page->output;
    output_printf(output, "%7.2f%%  %6.2f%%  %*s  %*s  ",
                  percent_of(cost->inclusive, report->instructions),
                  percent_of(cost->self, report->instructions), page->width,
                  GROUPED(cost->inclusive), page->width, GROUPED(cost->calls));
    style_use(page->style, output, INK_BOLD);
    output_text(output, cost->function->name);
    style_use(page->style, output, INK_PLAIN);
    output_string(output, "  (");
    output_text(output, path_base_name(file_of(cost->function)));
    output_char(output, ')');
    if (sort_order_has(&report->order, KEY_COMM)) {
        output_string(output, "  ");
        output_text(output, comm_of(cost));
    }
    if (sort_order_has(&report->order, KEY_PID))
        output_printf(output, "  pid %" PRId32, cost->task.pid);
    if (sort_order_has(&report->order, KEY_TID))
        output_printf(output, "  tid %" PRId32, cost->task.tid);
    output_char(output, '\n');
    write_links(page, &cost->callers, true);
    write_links(page, &cost->callees, false);
}

void children_write_text(const struct children_report *report, const struct style *style,
                         struct output *output)
{
    const struct page page = {
        report, style, output,
        (int)max_u64(strlen("Inclusive"), strlen(GROUPED(report->instructions)))};
    style_use(style, output, INK_BOLD);
    output_printf(output,
                  "Children     Self  %*s  %*s  Function, with the calls from and to others",
                  page.width, "Inclusive", page.width, "Calls");
    style_use(style, output, INK_PLAIN);
    output_char(output, '\n');
    VEC_FOR (cost, &report->rows)
        write_text_row(&page, *cost);
}

void children_write_csv(const struct children_report *report, struct output *output)
{
    bool has_comm = sort_order_has(&report->order, KEY_COMM);
    bool has_pid = sort_order_has(&report->order, KEY_PID);
    bool has_tid = sort_order_has(&report->order, KEY_TID);
    output_printf(output, "%s%s%sdso,sym,instructions,inclusive,calls\n", has_comm ? "comm," : "",
                  has_pid ? "pid," : "", has_tid ? "tid," : "");
    VEC_FOR (entry, &report->rows) {
        const struct function_cost *cost = *entry;
        if (has_comm) {
            csv_write_name(comm_of(cost), output);
            output_char(output, ',');
        }
        if (has_pid)
            output_printf(output, "%" PRId32 ",", cost->task.pid);
        if (has_tid)
            output_printf(output, "%" PRId32 ",", cost->task.tid);
        csv_write_name(file_of(cost->function), output);
        output_char(output, ',');
        csv_write_name(cost->function->name, output);
        output_printf(output, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 "\n", cost->self, cost->inclusive,
                      cost->calls);
    }
}

static void add_function(struct json_object *object, const struct function *function,
                         uint64_t inclusive, uint64_t calls)
{
    json_add_text(object, "dso", file_of(function));
    json_add_text(object, "sym", function->name);
    json_add_count(object, "inclusive", inclusive);
    json_add_count(object, "calls", calls);
}

static void add_links(struct json_object *array, const link_list *links, bool are_callers)
{
    VEC_FOR (link, links)
        add_function(json_add_object(array, NULL), far_end(*link, are_callers), (*link)->inclusive,
                     (*link)->calls);
}

void children_write_json(const struct children_report *report, const struct capture *capture,
                         const struct tally *tally, struct output *output)
{
    struct json_object *document = json_document_new();
    json_add_count(document, "instructions", report->instructions);
    saved_report_add_what_is_lacking(document, capture, tally);
    struct json_object *rows = json_add_array(document, "rows");
    VEC_FOR (entry, &report->rows) {
        const struct function_cost *cost = *entry;
        struct json_object *row = json_add_object(rows, NULL);
        if (sort_order_has(&report->order, KEY_COMM))
            json_add_text(row, "comm", comm_of(cost));
        if (sort_order_has(&report->order, KEY_PID))
            json_add_id(row, "pid", cost->task.pid);
        if (sort_order_has(&report->order, KEY_TID))
            json_add_id(row, "tid", cost->task.tid);
        add_function(row, cost->function, cost->inclusive, cost->calls);
        json_add_count(row, "instructions", cost->self);
        add_links(json_add_array(row, "callers"), &cost->callers, true);
        add_links(json_add_array(row, "callees"), &cost->callees, false);
    }
    json_document_write(document, output);
}
