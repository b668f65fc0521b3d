#include "export/reports/counts_info.h"

#include "analysis/advice/diagnosis.h"
#include "base/text.h"
#include "export/reports/info.h"

static const struct {
    enum sum_total total;
    const char *key;
    const char *label;
} shown_totals[] = {
    {TOTAL_CAPTURES, "captures", "Captures"},
    {TOTAL_FILTERED_CAPTURES, "filtered_captures", "  filtered"},
    {TOTAL_CUT_OFF_CAPTURES, "cut_off_captures", "  cut off"},
    {TOTAL_SNAPSHOT_CAPTURES, "snapshot_captures", "  snapshot mode"},
    {TOTAL_LOST_RECORDS, "lost_records", "Lost records"},
    {TOTAL_MALFORMED_RECORDS, "malformed_records", "Malformed records"},
    {TOTAL_TRACE_BYTES, "trace_bytes", "Bytes of trace"},
    {TOTAL_INSTRUCTIONS, "instructions", "Instructions"},
    {TOTAL_BRANCHES, "branches", "Taken branches"},
    {TOTAL_EXCEPTIONS, "exceptions", "Exceptions"},
    {TOTAL_CYCLES, "cycles", "Cycles"},
};

static bool has_run(const struct site *site)
{
    return site->image && site->totals.instructions;
}

static uint64_t captures_with(const struct saved_counts *saved, const struct image *image)
{
    VEC_FOR (row, &saved->sum.tables[SUM_IMAGES].rows) {
        if (saved->images[row->key[0]] == image)
            return row->counts[0];
    }
    return 0;
}

static void gather_advice(const struct saved_counts *saved, note_list *advice)
{
    VEC_FOR (note, &saved->capture->notes)
        notes_add(advice, "%s", *note);
    if (saved->tally.instructions == 0)
        diagnose_emptiness(saved->capture, &saved->tally, advice);
    diagnose_losses(saved->capture, &saved->tally, advice);
}

static void write_images(const struct saved_counts *saved, const struct counts *counts,
                         struct output *output)
{
    output_printf(output, "\n  %19s  %8s  %-40s  %s\n", "Instructions", "Captures", "Build ID",
                  "Object");
    VEC_FOR (site, &counts->sites) {
        if (!has_run(site))
            continue;
        const struct image_identity *identity = &site->image->identity;
        char id[BUILD_ID_TEXT_SIZE];
        output_printf(output, "  %19s  %8s  %-40s  ", GROUPED(site->totals.instructions),
                      GROUPED(captures_with(saved, site->image)),
                      identity->build_id.size ? build_id_format(&identity->build_id, id) : "-");
        output_text(output, identity->name);
        output_char(output, '\n');
    }
}

void counts_info_write_text(const struct saved_counts *saved, const struct counts *counts,
                            const struct style *style, struct output *output)
{
    style_use(style, output, INK_BOLD);
    output_string(output, "Counts file ");
    output_text(output, saved->capture->name);
    style_use(style, output, INK_PLAIN);
    output_char(output, '\n');
    for (size_t i = 0; i < ARRAY_SIZE(shown_totals); i++) {
        uint64_t total = sum_total(&saved->sum, shown_totals[i].total);
        if (total)
            output_printf(output, "  %-19s%s\n", shown_totals[i].label, GROUPED(total));
    }
    write_images(saved, counts, output);
    output_char(output, '\n');
    info_write_losses(saved->capture, &saved->tally, style, output);
    note_list advice = {0};
    gather_advice(saved, &advice);
    info_write_advice(&advice, style, output);
    notes_free(&advice);
}

static void add_image(struct json_object *object, const struct saved_counts *saved,
                      const struct site *site)
{
    const struct image_identity *identity = &site->image->identity;
    const struct elf_file *file = image_code(site->image)->finding.file;
    char id[BUILD_ID_TEXT_SIZE];
    json_add_text(object, "dso", identity->name);
    json_add_text(object, "build_id",
                  identity->build_id.size ? build_id_format(&identity->build_id, id) : NULL);
    json_add_count(object, "instructions", site->totals.instructions);
    json_add_count(object, "captures", captures_with(saved, site->image));
    json_add_text(object, "file", file ? file->path : NULL);
}

void counts_info_write_json(const struct saved_counts *saved, const struct counts *counts,
                            struct output *output)
{
    struct json_object *document = json_document_new();
    json_add_text(document, "capture", saved->capture->name);
    for (size_t i = 0; i < ARRAY_SIZE(shown_totals); i++)
        json_add_count(document, shown_totals[i].key,
                       sum_total(&saved->sum, shown_totals[i].total));
    info_add_gaps(document, &saved->tally);
    struct json_object *images = json_add_array(document, "binaries");
    VEC_FOR (site, &counts->sites) {
        if (has_run(site))
            add_image(json_add_object(images, NULL), saved, site);
    }
    note_list advice = {0};
    gather_advice(saved, &advice);
    info_add_missing_and_advice(document, saved->capture, &saved->tally, &advice);
    notes_free(&advice);
    json_document_write(document, output);
}
