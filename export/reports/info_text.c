#include "analysis/advice/code_diagnosis.h"
#include "analysis/advice/diagnosis.h"
#include "analysis/measurement.h"
#include "base/text.h"
#include "export/reports/info.h"

#include <inttypes.h>
#include <stdio.h>

struct page {
    const struct checkup *checkup;
    const struct style *style;
    struct output *output;
};

static void write_heading(const struct page *page, const char *heading)
{
    style_use(page->style, page->output, INK_BOLD);
    output_string(page->output, heading);
    style_use(page->style, page->output, INK_PLAIN);
    output_char(page->output, '\n');
}

static void write_label(const struct page *page, const char *label)
{
    output_printf(page->output, "  %-14s", label);
}

static void write_fact(const struct page *page, const char *label, const char *text)
{
    if (!text)
        return;
    write_label(page, label);
    output_text(page->output, text);
    output_char(page->output, '\n');
}

static void write_record_counts(const struct page *page)
{
    const struct capture *capture = page->checkup->capture;
    const char *separator = "";
    write_label(page, "Records");
    for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
        if (!capture->records_by_type[type])
            continue;
        output_printf(page->output, "%s%s %s", separator, GROUPED(capture->records_by_type[type]),
                      record_type_name(type));
        separator = ", ";
    }
    output_string(page->output, *separator ? "\n" : "none\n");
    if (capture->unknown_records || capture->unknown_features) {
        write_label(page, "Skipped");
        output_printf(page->output, "%s records and %s feature sections of unknown types\n",
                      GROUPED(capture->unknown_records), GROUPED(capture->unknown_features));
    }
}

static void write_recording(const struct page *page)
{
    const struct capture *capture = page->checkup->capture;
    write_heading(page, "Recording");
    write_fact(page, "Capture", capture->name);
    VEC_FOR (file, &capture->merged_files)
        write_fact(page, "Merged with", (*file)->source->name);
    write_fact(page, "Command", capture->facts.command_line);
    write_fact(page, "Host", capture->facts.hostname);
    write_fact(page, "Architecture", capture->facts.arch);
    write_fact(page, "Kernel", capture->facts.os_release);
    write_fact(page, "perf", capture->facts.perf_version);
    if (!capture->file)
        return;
    VEC_FOR (attr, &capture->attrs)
        write_fact(page, (*attr)->index ? "" : "Events", (*attr)->name);
    write_record_counts(page);
}

static void write_unit(const struct page *page, const struct unit_checkup *entry)
{
    const struct trace_unit *unit = entry->unit;
    struct output *output = page->output;
    char model[16];
    output_printf(output, "  %4" PRId32 "  %-8s  ", unit->cpu,
                  trace_unit_model(&unit->settings, model));
    if (unit->has_trace_id)
        output_printf(output, "0x%02x", unit->trace_id);
    else
        output_string(output, "   -");
    output_printf(output, "  %13s  %15s  %6s  %-7s  ", GROUPED(entry->bytes),
                  GROUPED(entry->instructions), GROUPED(entry->gaps), engine_name(entry->engine));
    const char *options[MAX_TRACE_OPTIONS];
    size_t count = trace_option_names(&unit->settings, options);
    for (size_t i = 0; i < count; i++)
        output_printf(output, "%s%s", i ? "," : "", options[i]);
    output_string(output, count ? "\n" : "-\n");
}

static void write_trace(const struct page *page)
{
    static const char *const time_meanings[] = {
        [TIME_NONE] = "samples have no times",
        [TIME_COARSE] = "each piece has the time of its AUX record",
        [TIME_ORDERED] = "timestamps order the CPUs, and are fitted between the AUX records",
        [TIME_EXACT] = "timestamps convert to perf's clock",
    };
    const struct checkup *checkup = page->checkup;
    const struct capture *capture = checkup->capture;
    const struct tally *tally = checkup->tally;
    struct output *output = page->output;
    write_heading(page, "Trace");
    write_label(page, "Size");
    output_printf(output, "%s bytes (%s)", GROUPED(capture->trace_bytes), checkup->framing);
    size_t buffers = capture->snapshot.buffers.count;
    if (capture->file)
        output_printf(output, ", %s%s\n", capture->rings.is_per_thread ? "per thread" : "per CPU",
                      capture->units.is_snapshot ? ", snapshot mode" : "");
    else
        output_printf(output, " in %zu buffer%s\n", buffers, plural_s(buffers));
    write_label(page, "Time");
    output_printf(output, "%s: %s\n", time_kind_name(checkup->clock->kind),
                  time_meanings[checkup->clock->kind]);
    write_label(page, "Decoded");
    output_printf(output, "%s instructions, %s taken branches, %s exceptions",
                  GROUPED(tally->instructions), GROUPED(tally->branches),
                  GROUPED(tally->exceptions));
    if (tally->cycles)
        output_printf(output, ", %s cycles", GROUPED(tally->cycles));
    output_printf(output, "\n\n  %4s  %-8s  %4s  %13s  %15s  %6s  %-7s  %s\n", "CPU", "Unit", "ID",
                  "Bytes", "Instructions", "Gaps", "Engine", "Options");
    VEC_FOR (entry, &checkup->units)
        write_unit(page, entry);
}

static void write_unmapped(const struct code_loss *loss, struct output *output)
{
    // ETMv3 and PTM trace no exception level, so user code cannot be called that.
    static const char *const owners[] = {
        [PRIVILEGE_USER] = "", [PRIVILEGE_KERNEL] = "kernel ", [PRIVILEGE_GUEST] = "guest "};
    output_printf(output, "%scode in no known file", owners[loss->privilege]);
    if (loss->first_address)
        output_printf(output, ", first at %#" PRIx64, loss->first_address);
}

static void write_code_loss(const struct tally *tally, const struct code_loss *loss,
                            struct output *output)
{
    output_printf(output, "  %8s  %-14s  ", "", "");
    if (loss->image)
        output_text(output, loss->image->identity.name);
    else
        write_unmapped(loss, output);
    output_printf(output, ": %s", code_loss_cost(loss, (char[CODE_COST_SIZE]){0}));
    uint64_t count = tally_false_instructions(tally, loss);
    if (count)
        output_printf(output, "; its %s instruction%s probably false", GROUPED(count),
                      count == 1 ? " is" : "s are");
    output_char(output, '\n');
}

static void write_reason(const struct loss_count *count, enum gap_reason reason,
                         struct output *output)
{
    char number[sizeof("also ") + GROUPED_NUMBER_SIZE] = "also";
    if (count->gaps || count->merged)
        snprintf(number, sizeof(number), "%s%s", count->gaps ? "" : "also ",
                 GROUPED(count->gaps ? count->gaps : count->merged));
    output_printf(output, "%10s  %-14s  %s", number, gap_reason_name(reason),
                  gap_reason_meaning(reason));
    if (count->bytes)
        output_printf(output, " (%s bytes)", GROUPED(count->bytes));
    if (count->gaps && count->merged)
        output_printf(output, "; also %s within other gaps", GROUPED(count->merged));
    output_char(output, '\n');
}

void info_write_losses(const struct capture *capture, const struct tally *tally,
                       const struct style *style, struct output *output)
{
    struct losses losses = losses_of(capture, tally);
    char text[LOSSES_TEXT_SIZE];
    bool has_losses = losses_describe(&losses, text);
    style_use(style, output, has_losses ? INK_WARNING : INK_GOOD);
    if (tally->gaps)
        output_printf(output, "Lost: %s gap%s", GROUPED(tally->gaps), plural_s(tally->gaps));
    else if (has_losses)
        output_printf(output, "Lost: the trace has no gaps, but the capture %s", text);
    else
        output_string(output, "Lost: nothing, the trace has no gaps");
    style_use(style, output, INK_PLAIN);
    output_char(output, '\n');

    for (enum gap_reason reason = GAP_NONE; reason < GAP_REASON_COUNT; reason++) {
        const struct loss_count *count = &tally->by_reason[reason];
        if (loss_count_is_empty(count))
            continue;
        write_reason(count, reason, output);
        VEC_FOR (loss, &tally->code_losses) {
            if (loss->reason == reason)
                write_code_loss(tally, loss, output);
        }
    }
}

void info_write_advice(const note_list *advice, const struct style *style, struct output *output)
{
    if (advice->count) {
        output_char(output, '\n');
        write_heading(&(struct page){.style = style, .output = output}, "Advice");
    }
    VEC_FOR (note, advice) {
        output_string(output, "  - ");
        output_text(output, *note);
        output_char(output, '\n');
    }
}

void info_write_text(const struct checkup *checkup, const struct style *style,
                     struct output *output)
{
    const struct page page = {checkup, style, output};
    write_recording(&page);
    if (checkup->units.count && !checkup->capture->trace_error) {
        output_char(output, '\n');
        write_trace(&page);
        output_char(output, '\n');
        info_write_losses(checkup->capture, checkup->tally, style, output);
    }
    info_write_advice(&checkup->advice, style, output);
}
