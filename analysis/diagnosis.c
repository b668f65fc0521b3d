#include "analysis/diagnosis.h"

#include "auxtrace/frames.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_FILES_NAMED = 20,
    LIST_SIZE = 640
};

static const struct {
    const char *meaning;
    const char *remedy; // for the reasons that no file explains
} explanations[GAP_REASON_COUNT] = {
    [GAP_OVERFLOW] = {"the trace unit made trace faster than it could send it",
                      "Trace less: user space only (cs_etm//u), an address --filter, and no cycacc "
                      "or branch_broadcast"},
    [GAP_LOST_DATA] = {"a trace buffer wrapped or filled up, or is not in the file",
                       "Record with a larger AUX buffer (`perf record -m,64M`), or for less time"},
    [GAP_BAD_PACKET] = {"the trace is damaged",
                        "Decoding went on as soon as it could; what came just before each gap may "
                        "be wrong. Check how the file was copied, or record again"},
    [GAP_UNSYNCED] = {"trace came before any sync point",
                      "Its start was overwritten; record with a larger AUX buffer (`perf record "
                      "-m,64M`)"},
    [GAP_UNKNOWN_ID] = {"frames carry a trace ID that no recorded CPU has",
                        "Record with a perf as new as the kernel (trace IDs are dynamic from Linux "
                        "6.3), and with no other CoreSight session running"},
    [GAP_MISSING_CODE] = {"the code that ran is not at hand", NULL},
    [GAP_WRONG_CODE] = {"the code at hand is not the code that ran", NULL},
    [GAP_AMBIGUOUS_CODE] = {"an address held different code at times that cannot be told apart",
                            NULL},
    [GAP_UNKNOWN_PATH] = {"the trace does not say where execution went",
                          "Decoding went on at the next address. These mostly follow from other "
                          "gaps, and go when those are mended"},
};

const char *gap_reason_meaning(enum gap_reason reason)
{
    return explanations[reason].meaning;
}

static void describe_cost(const struct code_loss *loss, char *text, size_t size)
{
    int length = snprintf(text, size, "%s branch%s could not be followed, first",
                          GROUPED(loss->count.branches), loss->count.branches == 1 ? "" : "es");
    if (loss->first_address)
        length +=
            snprintf(text + length, size - (size_t)length, " at %#" PRIx64, loss->first_address);
    if (loss->first_task.tid == NO_THREAD)
        snprintf(text + length, size - (size_t)length, " in an unknown thread");
    else
        snprintf(text + length, size - (size_t)length, " in thread %" PRId32, loss->first_task.tid);
}

static const char *unmapped_cause(const struct code_loss *loss)
{
    if (loss->privilege == PRIVILEGE_GUEST)
        return "a KVM guest ran, and a guest's code is never read from the host's files. "
               "Give --guestvmlinux to decode its kernel";
    if (loss->first_task.tid == NO_THREAD)
        return "the trace does not say which thread ran, so its code is unknown. Record with "
               "`-e cs_etm/contextid/` or --per-thread, outside any container";
    if (loss->first_task.pid < 0)
        return "no record describes the thread that ran. Record from the host, not from inside a "
               "container, and with -a if other programs share the CPUs";
    return "code ran at addresses that no recorded map covers: records were lost, or the trace is "
           "damaged";
}

/** A snapshot or bare buffer was not made by perf, so its remedies are others. */
static void diagnose_dump_loss(const struct code_loss *loss, note_list *notes)
{
    char cost[160];
    describe_cost(loss, cost, sizeof(cost));
    if (!loss->image)
        notes_add(notes, "code ran where no dump or image lies (%s). Add it with --image", cost);
    else
        notes_add(notes,
                  "%s: the trace contradicts these bytes (%s). Check that they are the code that "
                  "ran, at the right address, and that the trace unit's registers are right",
                  loss->image->identity.name, cost);
}

static void diagnose_code_loss(const struct code_loss *loss, note_list *notes)
{
    char cost[160];
    describe_cost(loss, cost, sizeof(cost));
    const char *name = loss->image ? loss->image->identity.name : NULL;
    if (!name)
        notes_add(notes, "%s (%s)", unmapped_cause(loss), cost);
    else if (loss->reason == GAP_AMBIGUOUS_CODE)
        notes_add(notes,
                  "%s shares its addresses with other code (after exec, dlopen or a JIT), and the "
                  "times do not tell which ran (%s). Exact time mends this: see `etmscope info`",
                  name, cost);
    else if (image_problem(loss->image))
        notes_add(notes, "%s (%s)", image_problem(loss->image), cost);
    else if (loss->image->identity.kind == IMAGE_ANONYMOUS)
        notes_add(notes,
                  "%s: code ran in memory that has no file, as a JIT's does (%s). Have the JIT "
                  "write a jitdump file",
                  name, cost);
    else if (loss->reason == GAP_MISSING_CODE && loss->image->identity.kind == IMAGE_MODULE)
        notes_add(notes,
                  "%s: a branch leads to a place that is not known, or through a PLT (%s). Give "
                  "--vmlinux and --kallsyms, or record with --kcore",
                  name, cost);
    else if (loss->reason == GAP_MISSING_CODE)
        notes_add(notes, "%s: code ran at addresses for which the file at hand has no bytes (%s)",
                  name, cost);
    else
        notes_add(notes, "%s: the trace contradicts the file at hand (%s). %s", name, cost,
                  image_is_in_kernel(loss->image)
                      ? "A running kernel patches itself: record with --kcore"
                      : "It is not the build that ran, or the trace is damaged; `perf archive` "
                        "gathers the right files");
}

/** A counts file keeps what was lost, but not where or why. */
static void diagnose_summed_loss(const struct code_loss *loss, note_list *notes)
{
    notes_add(notes,
              "%s: %s when the counts were exported (%s branch%s could not be followed). "
              "`etmscope info` on the captures says how to mend that; then export them again",
              loss->image ? loss->image->identity.name : "[no map]", gap_reason_name(loss->reason),
              GROUPED(loss->count.branches), loss->count.branches == 1 ? "" : "es");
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
    bool is_cut_off = reason == GAP_LOST_DATA && capture->file && capture->file->is_cut_off;
    notes_add(notes, "%s: %s%s. %s", gap_reason_name(reason), explanations[reason].meaning, detail,
              is_cut_off ? "Copy the whole file, if there is one" : explanations[reason].remedy);
}

void diagnose_losses(const struct capture *capture, const struct tally *tally, note_list *notes)
{
    image_set_add_notes(&capture->machine->images, notes);
    size_t named = (size_t)min_u64(tally->code_losses.count, MAX_FILES_NAMED);
    for (size_t i = 0; i < named; i++) {
        if (capture->summed.count)
            diagnose_summed_loss(&tally->code_losses.items[i], notes);
        else if (capture->machine->is_flat)
            diagnose_dump_loss(&tally->code_losses.items[i], notes);
        else
            diagnose_code_loss(&tally->code_losses.items[i], notes);
    }
    if (named < tally->code_losses.count)
        notes_add(notes, "%zu more files are missing or wrong; `etmscope info` lists them",
                  tally->code_losses.count - named);

    for (enum gap_reason reason = GAP_NONE; reason < GAP_REASON_COUNT; reason++) {
        const struct loss_count *count = &tally->by_reason[reason];
        // Any loss leaves bytes unsynced, so those say nothing new unless they began a gap.
        if (explanations[reason].remedy &&
            (count->gaps || (count->bytes && reason != GAP_UNSYNCED)))
            diagnose_reason(capture, reason, count, notes);
    }
    if (tally->bad_timestamps)
        notes_add(notes,
                  "timestamps go back or lie beyond their AUX records, and were ignored (%s): the "
                  "trace is "
                  "damaged, and times and order near them may be wrong",
                  GROUPED(tally->bad_timestamps));
    if (tally->malformed_samples)
        notes_add(notes, "%s samples are too short for their fields, and were skipped",
                  GROUPED(tally->malformed_samples));
    if (tally->unknown_thread_instructions && !capture->machine->is_flat)
        notes_add(notes,
                  "%s instructions belong to no known thread (TID -1). Record with `-e "
                  "cs_etm/contextid/`, outside any container",
                  GROUPED(tally->unknown_thread_instructions));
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
    uint64_t samples = capture->records_by_type[RECORD_SAMPLE];
    enum gap_reason reason;
    if (capture->summed.count)
        notes_add(notes, "no instruction was decoded from the %s capture%s counted in %s",
                  GROUPED(capture->summed.count), plural_s(capture->summed.count), name);
    else if (capture->trace_bytes == 0 && capture->file && capture->file->is_cut_off)
        notes_add(notes, "%s is cut off before any trace. Copy the whole file, if there is one",
                  name);
    else if (capture->units.units.count == 0 && capture->machine->is_flat)
        notes_add(notes,
                  "%s holds no instruction trace: [source_buffers] gives no buffer to an ETM, PTM "
                  "or ETE device. STM and ITM trace is skipped",
                  name);
    else if (capture->units.units.count == 0)
        notes_add(notes,
                  "%s holds no CoreSight trace, only %s sample%s of other events. Record it with "
                  "`perf record -e cs_etm//u`",
                  name, GROUPED(samples), plural_s(samples));
    else if (tally->code_losses.count)
        notes_add(notes,
                  "no instruction was decoded from the %s bytes of trace in %s, for want of the "
                  "code that ran",
                  GROUPED(capture->trace_bytes), name);
    else if (first_loss(tally, &reason))
        notes_add(notes, "no instruction was decoded from the %s bytes of trace in %s: %s",
                  GROUPED(capture->trace_bytes), name, explanations[reason].meaning);
    else if (capture->trace_bytes == 0 && capture->machine->is_flat)
        notes_add(notes, "%s holds no trace. Check that the trace unit and its sink were on", name);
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

void diagnose_gap_total(const struct tally *tally, note_list *notes)
{
    char list[LIST_SIZE];
    int length = 0;
    for (enum gap_reason reason = GAP_NONE; reason < GAP_REASON_COUNT; reason++) {
        if (tally->by_reason[reason].gaps)
            length += snprintf(list + length, sizeof(list) - (size_t)length, "%s%s %s",
                               length ? ", " : "", GROUPED(tally->by_reason[reason].gaps),
                               gap_reason_name(reason));
    }
    if (length)
        notes_add(notes, "the trace has %s gap%s: %s", GROUPED(tally->gaps), plural_s(tally->gaps),
                  list);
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
    bool has_timestamps = settings_have_timestamps(&capture->units.units.items[0].settings);
    notes_add(
        notes, "times give no durations, because %s. %s", clock->shortfall,
        has_timestamps && capture->is_timed
            ? "Exact time needs a CPU with FEAT_TRF (Armv8.4), and Linux and perf 6.3 or later"
            : "Record with `perf record -T -e cs_etm/timestamp/`");
}
