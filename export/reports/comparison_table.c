#include "export/reports/comparison_table.h"

#include "base/text.h"
#include "export/csv.h"
#include "export/reports/saved_report.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    NUMBER_TEXT_SIZE = 40,
    PERCENT_WIDTH = 10,
    WIDEST_PADDED_BINARY = 48
};

static const char *status_of(struct change change)
{
    if (change.before == change.after)
        return "same";
    return change.before == 0 ? "new" : change.after == 0 ? "gone" : "changed";
}

struct layout {
    int count_width;
    int binary_width;
};

static struct layout lay_out(const struct comparison *comparison)
{
    uint64_t greatest = max_u64(comparison->total.before, comparison->total.after);
    uint64_t binary_width = strlen("Object");
    VEC_FOR (row, &comparison->symbols)
        binary_width = max_u64(binary_width, text_width(row->binary));
    return (struct layout){
        .count_width = (int)max_u64(strlen("Difference"), strlen("+") + strlen(GROUPED(greatest))),
        .binary_width = (int)min_u64(binary_width, WIDEST_PADDED_BINARY),
    };
}

static void write_text_change(struct change change, int width, const struct style *style,
                              struct output *output)
{
    char difference[NUMBER_TEXT_SIZE];
    snprintf(difference, sizeof(difference), "%s%s", change_sign(change),
             GROUPED(change_size(change)));
    output_printf(output, "%*s  %*s  ", width, GROUPED(change.before), width,
                  GROUPED(change.after));
    if (change.after != change.before)
        style_use(style, output, change.after > change.before ? INK_WARNING : INK_GOOD);
    output_printf(output, "%*s  ", width, difference);
    if (change.before && change.after && change.before != change.after)
        output_printf(output, "%+*.2f%%  ", PERCENT_WIDTH - 1, change_percent(change));
    else
        output_printf(output, "%*s  ", PERCENT_WIDTH, status_of(change));
    style_use(style, output, INK_PLAIN);
}

void comparison_write_text(const struct comparison *comparison, const struct style *style,
                           struct output *output)
{
    struct layout layout = lay_out(comparison);
    int width = layout.count_width;
    style_use(style, output, INK_BOLD);
    output_printf(output, "%*s  %*s  %*s  %*s  %-*s  Symbol", width, "Before", width, "After",
                  width, "Difference", PERCENT_WIDTH, "Change", layout.binary_width, "Object");
    style_use(style, output, INK_PLAIN);
    output_char(output, '\n');
    write_text_change(comparison->total, width, style, output);
    output_string(output, "(total)\n");
    VEC_FOR (row, &comparison->symbols) {
        write_text_change(row->change, width, style, output);
        output_padded_text(output, row->binary, -layout.binary_width);
        output_string(output, "  ");
        output_text(output, row->symbol);
        output_char(output, '\n');
    }
}

static int64_t signed_difference(struct change change)
{
    int64_t size = (int64_t)min_u64(change_size(change), INT64_MAX);
    return change.after < change.before ? -size : size;
}

/** Empty if there was nothing before. */
static const char *percent_text(struct change change, char text[NUMBER_TEXT_SIZE])
{
    text[0] = '\0';
    if (change.before)
        snprintf(text, NUMBER_TEXT_SIZE, "%.2f", change_percent(change));
    return text;
}

void comparison_write_csv(const struct comparison *comparison, struct output *output)
{
    output_string(output, "dso,sym,before,after,difference,percent,status\n");
    VEC_FOR (row, &comparison->symbols) {
        char percent[NUMBER_TEXT_SIZE];
        csv_write_name(row->binary, output);
        output_char(output, ',');
        csv_write_name(row->symbol, output);
        output_printf(output, ",%" PRIu64 ",%" PRIu64 ",%" PRId64 ",%s,%s\n", row->change.before,
                      row->change.after, signed_difference(row->change),
                      percent_text(row->change, percent), status_of(row->change));
    }
}

static void add_change(struct json_object *object, struct change change)
{
    char percent[NUMBER_TEXT_SIZE];
    json_add_count(object, "before", change.before);
    json_add_count(object, "after", change.after);
    json_add_id(object, "difference", signed_difference(change));
    json_add(object, "percent",
             change.before
                 ? json_object_new_double_s(change_percent(change), percent_text(change, percent))
                 : NULL);
}

static void add_losses(struct json_object *object, const struct losses *losses)
{
    json_add_count(object, "gaps", losses->gaps);
    saved_report_add_losses(object, losses);
}

void comparison_write_json(const struct comparison *comparison, const struct losses *before,
                           const struct losses *after, struct output *output)
{
    struct json_object *document = json_document_new();
    add_change(document, comparison->total);
    add_losses(json_add_object(document, "lost_before"), before);
    add_losses(json_add_object(document, "lost_after"), after);
    struct json_object *rows = json_add_array(document, "rows");
    VEC_FOR (row, &comparison->symbols) {
        struct json_object *object = json_add_object(rows, NULL);
        json_add_text(object, "dso", row->binary);
        json_add_text(object, "sym", row->symbol);
        add_change(object, row->change);
        json_add_text(object, "status", status_of(row->change));
    }
    json_document_write(document, output);
}
