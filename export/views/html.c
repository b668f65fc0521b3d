#include "export/views/html.h"

#include "export/views/html_page.h"

struct gatherer {
    struct call_tree_builder *trees;
    struct counter *counter;
    struct cpu_spans *spans;
};

static struct error *take_event(void *context, const struct event *event)
{
    const struct gatherer *gatherer = context;
    TRY(call_tree_builder_take(gatherer->trees, event));
    TRY(counter_take(gatherer->counter, event));
    return cpu_spans_take(gatherer->spans, event);
}

struct error *html_report_gather(struct html_report *report, struct timeline *timeline)
{
    const struct counts_options options = {
        .filter = report->filter, .merges_threads = true, .by_run = true, .by_edge = true};
    AUTO(call_tree_builder_free) struct call_tree_builder *trees = NULL;
    AUTO(counter_free) struct counter *counter = NULL;
    TRY(call_tree_builder_new(&report->trees, report->filter, &trees));
    TRY(counter_new(&report->counts, &options, &counter));
    report->spans.filter = report->filter;
    report->spans.has_durations = timeline_clock(timeline)->kind == TIME_EXACT;

    TRY(timeline_visit(timeline, take_event, &(struct gatherer){trees, counter, &report->spans}));
    TRY(call_tree_builder_finish(trees));
    TRY(counter_finish(counter));
    cpu_spans_finish(&report->spans);
    static const struct sort_order order = {{KEY_DSO, KEY_SYM}, 2};
    TRY(report_build(&report->hot, &report->counts, &order, report->filter));
    return checkup_make(&report->checkup, report->capture, timeline, report->engine);
}

/** Without a "<", no name can end the script element that holds the data, or open a comment. */
static void write_data(const char *json, struct output *output)
{
    for (const char *bracket; (bracket = strchr(json, '<')); json = bracket + 1) {
        output_bytes(output, json, (size_t)(bracket - json));
        output_string(output, "\\u003c");
    }
    output_string(output, json);
}

static struct error *write_page(struct html_page *page, struct output *output)
{
    page->names = json_add_array(page->data, "names");
    page->objects = json_add_array(page->data, "objects");
    page_add_summary(page);
    TRY(page_add_functions(page));
    TRY(page_add_threads(page));
    page_add_timeline(page);
    const char *json = json_object_to_json_string_ext(page->data, JSON_C_TO_STRING_NOSLASHESCAPE);
    TRY_ALLOC(page->data && json);
    output_string(output, (const char *)html_page_head);
    write_data(json, output);
    output_string(output, (const char *)html_page_tail);
    return NULL;
}

struct error *html_report_write(const struct html_report *report, struct output *output)
{
    struct html_page page = {.report = report, .data = json_document_new()};
    struct error *error = write_page(&page, output);
    json_object_put(page.data);
    names_free(&page.texts);
    table_free(&page.name_numbers);
    table_free(&page.object_numbers);
    table_free(&page.thread_numbers);
    return error;
}

void html_report_free(struct html_report *report)
{
    call_trees_free(&report->trees);
    report_free(&report->hot);
    counts_free(&report->counts);
    cpu_spans_free(&report->spans);
    checkup_free(&report->checkup);
}
