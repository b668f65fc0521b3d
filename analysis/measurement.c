#include "analysis/measurement.h"

#include "base/text.h"

#include <stdio.h>

const struct sort_order measurement_order = {.keys = {KEY_DSO, KEY_SYM}, .count = 2};

struct losses losses_of(const struct capture *capture, const struct tally *tally)
{
    return (struct losses){
        .gaps = tally->gaps,
        // Newer perf counts the same losses in both.
        .lost_records = max_u64(capture->lost_records, capture->lost_samples),
        .malformed_records = capture->malformed_records + tally->malformed_samples,
        .is_cut_off = capture->file ? capture->file->is_cut_off : capture->summed.cut_off > 0,
        .is_snapshot = capture->units.is_snapshot,
        .is_filtered = capture->summed.filtered > 0,
        .missing_binaries = capture->summed.missing_binaries,
    };
}

static void add_phrase(char text[LOSSES_TEXT_SIZE], const char *phrase)
{
    size_t length = strlen(text);
    snprintf(text + length, LOSSES_TEXT_SIZE - length, "%s%s", length ? " and " : "", phrase);
}

static void add_counted_phrase(char text[LOSSES_TEXT_SIZE], uint64_t count, const char *noun)
{
    char phrase[64];
    snprintf(phrase, sizeof(phrase), "has %s %s%s", GROUPED(count), noun, plural_s(count));
    if (count)
        add_phrase(text, phrase);
}

bool losses_describe(const struct losses *losses, char text[LOSSES_TEXT_SIZE])
{
    text[0] = '\0';
    add_counted_phrase(text, losses->gaps, "gap");
    add_counted_phrase(text, losses->lost_records, "lost record");
    add_counted_phrase(text, losses->malformed_records, "malformed record");
    if (losses->is_cut_off)
        add_phrase(text, "is cut off");
    if (losses->is_snapshot)
        add_phrase(text, "holds only snapshots of the trace");
    if (losses->is_filtered)
        add_phrase(text, "was filtered when its counts were exported");
    add_counted_phrase(text, losses->missing_binaries, "missing binary file");
    return text[0] != '\0';
}

static const char *keep_escaped(struct names *names, const char *name)
{
    char *escaped = text_escape(name);
    const char *kept = escaped ? names_intern(names, escaped) : NULL;
    free(escaped);
    return kept;
}

struct error *measurement_add(struct measurement *measurement, struct symbol_count count)
{
    // Addresses change from build to build, so a binary's code without symbols counts as one.
    if (strncmp(count.symbol, "0x", 2) == 0)
        count.symbol = UNKNOWN_NAME;
    count.binary = keep_escaped(&measurement->names, path_base_name(count.binary));
    count.symbol = keep_escaped(&measurement->names, count.symbol);
    TRY_ALLOC(count.binary && count.symbol && VEC_PUSH(&measurement->symbols, count));
    return NULL;
}

struct error *measurement_make(struct measurement *measurement, const struct report *report,
                               struct losses losses)
{
    measurement->instructions = report->totals.instructions;
    measurement->user_instructions = report->totals.user_instructions;
    measurement->losses = losses;
    VEC_FOR (row, &report->rows) {
        struct symbol_count count = {row->cells[KEY_DSO].name, row->cells[KEY_SYM].name,
                                     row->totals.instructions, row->totals.user_instructions};
        TRY(measurement_add(measurement, count));
    }
    return NULL;
}

void measurement_free(struct measurement *measurement)
{
    VEC_FREE(&measurement->symbols);
    names_free(&measurement->names);
}
