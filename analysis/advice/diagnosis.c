#include "analysis/advice/diagnosis.h"

#include "analysis/advice/code_diagnosis.h"
#include "analysis/advice/remedies.h"
#include "auxtrace/frames.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_FILES_NAMED = 20,
    LIST_SIZE = 640
};

static const char *const meanings[GAP_REASON_COUNT] = {
    [GAP_OVERFLOW] = "the trace unit made trace faster than it could send it",
    [GAP_LOST_DATA] = "a trace buffer wrapped or filled up, or is not in the file",
    [GAP_BAD_PACKET] = "the trace is damaged",
    [GAP_UNSYNCED] = "trace came before any sync point",
    [GAP_UNKNOWN_ID] = "frames carry a trace ID that no recorded CPU has",
    [GAP_MISSING_CODE] = "the code that ran is not at hand",
    [GAP_WRONG_CODE] = "the code at hand is not the code that ran",
    [GAP_AMBIGUOUS_CODE] = "an address held different code at times that cannot be told apart",
    [GAP_UNKNOWN_PATH] = "the trace does not say where execution went",
};

const char *gap_reason_meaning(enum gap_reason reason)
{
    return meanings[reason];
}

/** Any loss leaves the decoder without a sync point or a path, so those two are no news then. */
static uint64_t merged_losses(const struct tally *tally, enum gap_reason reason)
{
    return reason == GAP_UNSYNCED || reason == GAP_UNKNOWN_PATH ? 0
                                                                : tally->by_reason[reason].merged;
}

/** The trace IDs that belong to no CPU, as " 0x20 0x22". */
static uint64_t list_unknown_ids(const struct capture *capture, char text[LIST_SIZE])
{
    bool is_seen[TRACE_ID_COUNT] = {false};
    uint64_t bytes = 0;
    int length = 0;
    text[0] = '\0';
    VEC_FOR (stream, &capture->streams) {
        if (stream->loss != GAP_UNKNOWN_ID)
            continue;
        bytes += stream->bytes;
        if (!is_seen[stream->trace_id])
            length += snprintf(text + length, LIST_SIZE - (size_t)length, " %#x", stream->trace_id);
        is_seen[stream->trace_id] = true;
    }
    return bytes;
}

static uint64_t unsaved_bytes(const struct capture *capture, uint64_t *records)
{
    uint64_t bytes = 0;
    *records = 0;
    VEC_FOR (piece, &capture->rings.pieces) {
        *records += piece->is_unsaved;
        bytes = add_saturating(bytes, piece->lost_bytes);
    }
    return bytes;
}

static void diagnose_reason(const struct capture *capture, enum gap_reason reason,
                            const struct loss_count *count, note_list *notes)
{
    char text[REMEDY_SIZE];
    const char *remedy = remedy_for_gaps(capture, reason, text);
    if (!remedy)
        return;
    char detail[LIST_SIZE + 128] = "";
    char ids[LIST_SIZE];
    uint64_t records = 0;
    uint64_t unsaved = reason == GAP_LOST_DATA ? unsaved_bytes(capture, &records) : 0;
    if (reason == GAP_UNKNOWN_ID && !capture->summed.count) {
        uint64_t bytes = list_unknown_ids(capture, ids);
        snprintf(detail, sizeof(detail), " (%s bytes under trace ID%s)", GROUPED(bytes), ids);
    } else if (unsaved) {
        snprintf(detail, sizeof(detail),
                 " (the file lacks %s bytes of AUX data that %s AUX record%s announced)",
                 GROUPED(unsaved), GROUPED(records), plural_s(records));
    } else if (count->bytes) {
        snprintf(detail, sizeof(detail), " (%s bytes of trace were skipped)",
                 GROUPED(count->bytes));
    }
    notes_add(notes, "%s: %s%s. %s", gap_reason_name(reason), meanings[reason], detail, remedy);
}

/** @list says where the files are that get no note. */
static void diagnose_each_loss(const struct capture *capture, const struct tally *tally,
                               const char *list, note_list *notes)
{
    if (capture->snapshot.better_framing) // that is the cause of all, and has its note
        return;
    image_set_add_notes(&capture->machine->images, notes);
    size_t named = (size_t)min_u64(tally->code_losses.count, MAX_FILES_NAMED);
    for (size_t i = 0; i < named; i++)
        diagnose_code_loss(capture, tally, &tally->code_losses.items[i], notes);
    if (named < tally->code_losses.count)
        notes_add(notes, "%zu more files are missing or wrong; %s",
                  tally->code_losses.count - named, list);

    for (enum gap_reason reason = GAP_NONE; reason < GAP_REASON_COUNT; reason++) {
        const struct loss_count *count = &tally->by_reason[reason];
        bool has_cost = count->bytes && reason != GAP_UNSYNCED; // a counts file keeps no more
        if (count->gaps || merged_losses(tally, reason) || has_cost)
            diagnose_reason(capture, reason, count, notes);
    }
    if (tally->bad_timestamps)
        notes_add(notes,
                  "timestamps go back or lie beyond their AUX records, and were ignored (%s): the "
                  "trace is damaged, and times and order near them may be wrong",
                  GROUPED(tally->bad_timestamps));
    if (tally->malformed_samples)
        notes_add(notes, "%s samples are too short for their fields, and were skipped",
                  GROUPED(tally->malformed_samples));
    if (tally->unknown_thread_instructions && !capture->machine->is_flat)
        notes_add(notes, "%s instructions belong to no known thread (TID -1). %s",
                  GROUPED(tally->unknown_thread_instructions), remedy_for_unknown_threads(capture));
}

void diagnose_losses(const struct capture *capture, const struct tally *tally, note_list *notes)
{
    diagnose_each_loss(capture, tally, "`etmscope info` lists them", notes);
}

/** `inject` keeps the traced event, but puts samples in place of its trace. */
static bool is_injected(const struct capture *capture)
{
    const char *command = capture->facts.command_line;
    bool was_traced = command && strstr(command, "cs_etm/");
    VEC_FOR (attr, &capture->file->attrs.attrs)
        was_traced |= strstr((*attr)->name, "cs_etm") || strstr((*attr)->name, "cs-etm");
    return was_traced && capture->records_by_type[RECORD_SAMPLE] &&
           !capture->records_by_type[RECORD_AUX];
}

static void diagnose_lack_of_syncs(const struct capture *capture, note_list *notes)
{
    notes_add(notes,
              "%s holds no sync point that is followed by an instruction. "
              "Check that the trace unit and its sink were on, and that frames begin at its first "
              "byte. --reg ETMCR=VALUE selects ETMv3 or PTM, and without it the trace must be "
              "ETMv4 or ETE",
              capture->name);
}

static void diagnose_lack_of_units(const struct capture *capture, note_list *notes)
{
    const char *name = capture->name;
    uint64_t samples = capture->records_by_type[RECORD_SAMPLE];
    if (capture->recorder == RECORDER_BARE)
        diagnose_lack_of_syncs(capture, notes);
    else if (!capture->file)
        notes_add(notes,
                  "%s holds no instruction trace: [source_buffers] gives no buffer to an ETM, PTM "
                  "or ETE device. STM and ITM trace is skipped",
                  name);
    else if (is_injected(capture))
        notes_add(notes,
                  "%s holds no CoreSight trace: it is the output of `inject`, with %s sample%s in "
                  "place of the trace. `etmscope script` prints those; for all else, give -i the "
                  "file that it was made from",
                  name, GROUPED(samples), plural_s(samples));
    else
        notes_add(notes,
                  "%s holds no CoreSight trace, only %s sample%s of other events. Record it with "
                  "`%s`",
                  name, GROUPED(samples), plural_s(samples),
                  capture->recorder == RECORDER_SIMPLEPERF ? "simpleperf record -e cs-etm:u"
                                                           : "perf record -e cs_etm//u");
}

static const struct loss_count *first_loss(const struct tally *tally, enum gap_reason *reason)
{
    for (*reason = GAP_NONE; *reason < GAP_REASON_COUNT; (*reason)++) {
        if (tally->by_reason[*reason].gaps)
            return &tally->by_reason[*reason];
    }
    return NULL;
}

void diagnose_emptiness(const struct capture *capture, const struct tally *tally, note_list *notes)
{
    const char *name = capture->name;
    enum gap_reason reason;
    if (capture->summed.count)
        notes_add(notes, "no instruction was decoded from the %s capture%s counted in %s",
                  GROUPED(capture->summed.count), plural_s(capture->summed.count), name);
    else if (capture->trace_bytes == 0 && capture->file && capture->file->is_cut_off)
        notes_add(notes, "%s is cut off before any trace. Copy the whole file, if there is one",
                  name);
    else if (capture->snapshot.better_framing)
        notes_add(notes, "no instruction was decoded from %s; try --raw %s", name,
                  capture->snapshot.better_framing);
    else if (capture->units.units.count == 0)
        diagnose_lack_of_units(capture, notes);
    else if (tally->code_losses.count)
        notes_add(notes,
                  "no instruction was decoded from the %s bytes of trace in %s, for want of the "
                  "code that ran",
                  GROUPED(capture->trace_bytes), name);
    else if (first_loss(tally, &reason))
        notes_add(notes, "no instruction was decoded from the %s bytes of trace in %s: %s",
                  GROUPED(capture->trace_bytes), name, meanings[reason]);
    else if (capture->trace_bytes == 0 && capture->machine->is_flat)
        notes_add(notes, "%s holds no trace. Check that the trace unit and its sink were on", name);
    else if (capture->recorder == RECORDER_BARE)
        diagnose_lack_of_syncs(capture, notes);
    else if (capture->trace_bytes == 0)
        notes_add(notes,
                  "%s was recorded with cs_etm, but holds no trace. Check that a sink was "
                  "available and that an address filter let something through%s",
                  name,
                  capture->units.is_snapshot ? ", and take a snapshot (SIGUSR2, or -Se)" : "");
    else
        notes_add(notes,
                  "the %s bytes of trace in %s hold no sync point that is followed by an "
                  "instruction. Record for longer, or with a larger buffer",
                  GROUPED(capture->trace_bytes), name);
}

/** Writes "2 overflow, 1 missing-code". Returns whether there is anything to list. */
static bool list_reasons(const struct tally *tally, bool lists_merged, char list[LIST_SIZE])
{
    int length = 0;
    list[0] = '\0';
    for (enum gap_reason reason = GAP_NONE; reason < GAP_REASON_COUNT; reason++) {
        const struct loss_count *count = &tally->by_reason[reason];
        uint64_t number = lists_merged ? merged_losses(tally, reason) : count->gaps;
        if (number)
            length += snprintf(list + length, LIST_SIZE - (size_t)length, "%s%s %s",
                               length ? ", " : "", GROUPED(number), gap_reason_name(reason));
        if (number && lists_merged && count->branches > 1)
            length += snprintf(list + length, LIST_SIZE - (size_t)length, " (%s branches in all)",
                               GROUPED(count->branches));
    }
    return length > 0;
}

void diagnose_gap_total(const struct tally *tally, note_list *notes)
{
    char first[LIST_SIZE];
    char merged[LIST_SIZE];
    bool has_merged = list_reasons(tally, true, merged);
    if (list_reasons(tally, false, first))
        notes_add(notes, "the trace has %s gap%s: %s%s%s", GROUPED(tally->gaps),
                  plural_s(tally->gaps), first, has_merged ? "; merged into those: " : "", merged);
}

static bool has_shared_piece(const struct capture *capture)
{
    for (size_t i = 1; i < capture->streams.count; i++) {
        const struct stream *stream = &capture->streams.items[i];
        if (stream->piece == stream[-1].piece && stream->slices.count && stream[-1].slices.count &&
            stream->cpu != stream[-1].cpu)
            return true;
    }
    return false;
}

void diagnose_order(const struct capture *capture, const struct clock *clock,
                    const struct tally *tally, note_list *notes)
{
    if (clock->kind == TIME_EXACT || tally->instructions == 0)
        return;
    if (tally->recorded_samples)
        notes_add(notes, "recorded samples are only roughly in order with the trace, because %s",
                  clock->shortfall);
    if (!clock->uses_timestamps && has_shared_piece(capture))
        notes_add(
            notes,
            "CPUs share a sink and %s, so a thread that moved between them may be out of order",
            clock->shortfall);
}

void diagnose_time(const struct capture *capture, const struct clock *clock, note_list *notes)
{
    if (clock->kind == TIME_EXACT || capture->trace_bytes == 0 || capture->machine->is_flat)
        return;
    notes_add(notes, "times give no durations, because %s. %s", clock->shortfall,
              remedy_for_time(capture, clock));
}

void diagnose_ambiguity(const struct capture *capture, const struct clock *clock,
                        const struct tally *tally, note_list *notes)
{
    const struct loss_count *count = &tally->by_reason[GAP_AMBIGUOUS_CODE];
    if ((count->gaps || count->merged) && clock->kind != TIME_EXACT)
        notes_add(notes, "ambiguous-code: exact time would mend this, but %s. %s", clock->shortfall,
                  remedy_for_time(capture, clock));
}

void diagnose_all(const struct capture *capture, const struct clock *clock,
                  const struct tally *tally, note_list *notes)
{
    if (capture->trace_error)
        notes_add(notes, "%s", capture->trace_error->message);
    else if (tally->instructions == 0)
        diagnose_emptiness(capture, tally, notes);
    diagnose_each_loss(capture, tally, "they are listed above", notes);
    size_t count = notes->count;
    diagnose_ambiguity(capture, clock, tally, notes);
    if (notes->count == count && !capture->trace_error)
        diagnose_time(capture, clock, notes);
}
