#include "export/reports/report_table.h"

#include "base/text.h"
#include "export/csv.h"
#include "export/json.h"
#include "export/reports/info.h"
#include "export/reports/saved_report.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    WIDEST_PADDED_NAME = 48
};

static const struct count_column {
    const char *name;
    const char *heading;
    size_t offset;
} count_columns[] = {
    {"instructions", "Instructions", offsetof(struct totals, instructions)},
    {"branches", "Branches", offsetof(struct totals, branches)},
    {"cycles", "Cycles", offsetof(struct totals, cycles)},
    {"entries", "Entries", offsetof(struct totals, entries)}, // only with symbols, so it is last
};

static size_t count_column_count(const struct report *report)
{
    return ARRAY_SIZE(count_columns) - !sort_order_has(&report->order, KEY_SYM);
}

static uint64_t count_in(const struct totals *totals, size_t column)
{
    return *(const uint64_t *)((const char *)totals + count_columns[column].offset);
}

/** As people read it: a file goes by its last part, as in perf. */
static const char *cell_text(const struct report_row *row, enum sort_key key,
                             char buffer[GROUPED_NUMBER_SIZE])
{
    const struct cell *cell = &row->cells[key];
    if (!sort_key_specs[key].is_number)
        return key == KEY_DSO ? path_base_name(cell->name) : cell->name;
    snprintf(buffer, GROUPED_NUMBER_SIZE, "%" PRId64, cell->number);
    return buffer;
}

struct layout {
    int count_widths[ARRAY_SIZE(count_columns)]; // 0 for a column that is left out
    int key_widths[SORT_KEY_COUNT];              // by place; negative for names, which go left
};

static struct layout lay_out(const struct report *report)
{
    struct layout layout = {0};
    for (size_t column = 0; column < count_column_count(report); column++) {
        uint64_t total = count_in(&report->totals, column);
        if (total || count_columns[column].offset != offsetof(struct totals, cycles))
            layout.count_widths[column] =
                (int)max_u64(strlen(count_columns[column].heading), strlen(GROUPED(total)));
    }
    for (size_t i = 0; i < report->order.count; i++) {
        const struct sort_key_spec *spec = &sort_key_specs[report->order.keys[i]];
        uint64_t width = strlen(spec->heading);
        char buffer[GROUPED_NUMBER_SIZE];
        VEC_FOR (row, &report->rows)
            width = max_u64(width, text_width(cell_text(row, report->order.keys[i], buffer)));
        if (spec->is_number)
            layout.key_widths[i] = (int)width;
        else if (i + 1 < report->order.count)
            layout.key_widths[i] = -(int)min_u64(width, WIDEST_PADDED_NAME);
    }
    return layout;
}

/** With no @row, the headings. */
static void write_text_line(const struct report *report, const struct layout *layout,
                            const struct report_row *row, struct output *output)
{
    if (row)
        output_printf(output, "%6.2f%%",
                      percent_of(row->totals.instructions, report->totals.instructions));
    else
        output_string(output, "  Share");
    for (size_t column = 0; column < ARRAY_SIZE(count_columns); column++) {
        if (layout->count_widths[column])
            output_printf(output, "  %*s", layout->count_widths[column],
                          row ? GROUPED(count_in(&row->totals, column))
                              : count_columns[column].heading);
    }
    for (size_t i = 0; i < report->order.count; i++) {
        enum sort_key key = report->order.keys[i];
        char buffer[GROUPED_NUMBER_SIZE];
        output_string(output, "  ");
        output_padded_text(output, row ? cell_text(row, key, buffer) : sort_key_specs[key].heading,
                           layout->key_widths[i]);
    }
}

void report_write_text(const struct report *report, const struct style *style,
                       struct output *output)
{
    struct layout layout = lay_out(report);
    style_use(style, output, INK_BOLD);
    write_text_line(report, &layout, NULL, output);
    style_use(style, output, INK_PLAIN);
    output_char(output, '\n');
    VEC_FOR (row, &report->rows) {
        write_text_line(report, &layout, row, output);
        output_char(output, '\n');
    }
}

void report_write_csv(const struct report *report, struct output *output)
{
    size_t columns = count_column_count(report);
    for (size_t i = 0; i < report->order.count; i++)
        output_printf(output, "%s,", sort_key_specs[report->order.keys[i]].name);
    for (size_t column = 0; column < columns; column++)
        output_printf(output, "%s%c", count_columns[column].name,
                      column + 1 < columns ? ',' : '\n');

    VEC_FOR (row, &report->rows) {
        for (size_t i = 0; i < report->order.count; i++) {
            const struct cell *cell = &row->cells[report->order.keys[i]];
            if (cell->name)
                csv_write_name(cell->name, output);
            else
                output_signed(output, cell->number, 0, ' ');
            output_char(output, ',');
        }
        for (size_t column = 0; column < columns; column++) {
            output_decimal(output, count_in(&row->totals, column), 0, ' ');
            output_char(output, column + 1 < columns ? ',' : '\n');
        }
    }
}

static bool is_vcpu(const struct report *report, const struct report_row *row,
                    const struct vcpus *vcpus)
{
    int64_t pid = sort_order_has(&report->order, KEY_PID) ? row->cells[KEY_PID].number : -1;
    return vcpus_find(vcpus, (struct task_id){(int32_t)pid, (int32_t)row->cells[KEY_TID].number});
}

void report_write_json(const struct report *report, const struct capture *capture,
                       const struct tally *tally, const struct filter *filter,
                       const struct vcpus *vcpus, struct output *output)
{
    struct json_object *document = json_document_new();
    json_add_count(document, "instructions", report->totals.instructions);
    json_add_count(document, "user_instructions", report->totals.user_instructions);
    saved_report_add_what_is_lacking(document, capture, tally);
    saved_report_add_filters(document, filter);
    struct json_object *rows = json_add_array(document, "rows");
    VEC_FOR (row, &report->rows) {
        struct json_object *object = json_add_object(rows, NULL);
        for (size_t i = 0; i < report->order.count; i++) {
            enum sort_key key = report->order.keys[i];
            if (sort_key_specs[key].is_number)
                json_add_id(object, sort_key_specs[key].name, row->cells[key].number);
            else
                json_add_text(object, sort_key_specs[key].name, row->cells[key].name);
            if (row->cells[key].path) {
                json_add_text(object, "file", row->cells[key].path);
                json_add_id(object, "line", row->cells[key].number);
            }
        }
        for (size_t column = 0; column < count_column_count(report); column++)
            json_add_count(object, count_columns[column].name, count_in(&row->totals, column));
        json_add_count(object, "user_instructions", row->totals.user_instructions);
        if (sort_order_has(&report->order, KEY_TID))
            json_add_bool(object, "vcpu", is_vcpu(report, row, vcpus));
    }
    json_document_write(document, output);
}
