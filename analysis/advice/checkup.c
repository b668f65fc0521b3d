#include "analysis/advice/checkup.h"

#include "analysis/advice/diagnosis.h"

#include <stdio.h>

size_t trace_option_names(const struct trace_settings *settings,
                          const char *names[MAX_TRACE_OPTIONS])
{
    const struct {
        bool is_on;
        const char *name;
    } options[MAX_TRACE_OPTIONS] = {
        {settings_have_timestamps(settings), "timestamp"},
        {settings_have_context_id(settings), "contextid1"},
        {settings_have_thread_in_vmid(settings), "contextid2"},
        {settings_have_cycle_counts(settings), "cycacc"},
        {settings_have_return_stack(settings), "retstack"},
        {settings_have(settings, TRCCONFIGR_BRANCH_BROADCAST, 0), "branch_broadcast"},
    };
    size_t count = 0;
    for (size_t i = 0; i < MAX_TRACE_OPTIONS; i++) {
        if (options[i].is_on)
            names[count++] = options[i].name;
    }
    return count;
}

const char *trace_unit_model(const struct trace_settings *settings, char text[16])
{
    const char *name = trace_protocol_name(settings->protocol);
    if (settings->protocol == PROTOCOL_ETE)
        snprintf(text, 16, "%s 1.%u", name, bit_field(settings->devarch, 19, 16));
    else
        snprintf(text, 16, "%s%s%u", name, settings->protocol == PROTOCOL_PTM ? " 1." : ".",
                 bit_field(settings->idr1, 7, 4));
    return text;
}

static void count_streams(struct checkup *checkup)
{
    const struct capture *capture = checkup->capture;
    bool has_raw = false;
    bool has_frames = false;
    VEC_FOR (stream, &capture->streams) {
        if (stream->unit)
            checkup->units.items[stream->unit - capture->units.units.items].bytes += stream->bytes;
        has_raw |= stream->piece->size && stream->piece->is_raw;
        has_frames |= stream->piece->size && !stream->piece->is_raw;
    }
    checkup->framing = has_raw ? has_frames ? "frames and raw" : "raw" : "frames";
}

struct error *checkup_make(struct checkup *checkup, const struct capture *capture,
                           const struct timeline *timeline, enum engine_kind engine)
{
    checkup->capture = capture;
    checkup->tally = timeline_tally(timeline);
    checkup->clock = timeline_clock(timeline);
    VEC_FOR (unit, &capture->units.units) {
        struct unit_checkup entry = {.unit = unit, .engine = engine};
        error_free(engine_resolve(engine, &unit->settings, &entry.engine)); // it had no trace, then
        TRY_ALLOC(VEC_PUSH(&checkup->units, entry));
    }
    count_streams(checkup);
    VEC_FOR (cpu, &checkup->tally->cpus) {
        const struct trace_unit *unit = trace_units_find_cpu(&capture->units, cpu->cpu);
        if (unit) {
            struct unit_checkup *entry = &checkup->units.items[unit - capture->units.units.items];
            entry->instructions = cpu->instructions;
            entry->gaps = cpu->gaps;
        }
    }

    VEC_FOR (note, &capture->notes)
        notes_add(&checkup->advice, "%s", *note);
    diagnose_all(capture, checkup->clock, checkup->tally, &checkup->advice);
    return NULL;
}

void checkup_free(struct checkup *checkup)
{
    VEC_FREE(&checkup->units);
    notes_free(&checkup->advice);
}
