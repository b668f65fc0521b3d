#include "analysis/advice/code_diagnosis.h"

#include "analysis/advice/remedies.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    COST_SIZE = CODE_COST_SIZE + 64,
    DOUBT_SIZE = 128
};

const char *code_loss_cost(const struct code_loss *loss, char text[CODE_COST_SIZE])
{
    // OpenCSD does not say how many atoms of ETMv3 or PTM it has passed over.
    uint64_t branches = loss->count.branches;
    uint64_t times = max_u64(loss->count.gaps, 1);
    if (branches)
        snprintf(text, CODE_COST_SIZE, "%s branch%s not followed", GROUPED(branches),
                 branches == 1 ? "" : "es");
    else
        snprintf(text, CODE_COST_SIZE, "lost %s time%s", GROUPED(times), plural_s(times));
    return text;
}

static void describe_cost(const struct capture *capture, const struct code_loss *loss,
                          char text[COST_SIZE])
{
    char address[sizeof(" at 0x0123456789abcdef")] = "";
    char thread[sizeof(" in an unknown thread")] = "";
    if (loss->first_address)
        snprintf(address, sizeof(address), " at %#" PRIx64, loss->first_address);
    if (loss->first_task.tid != NO_THREAD)
        snprintf(thread, sizeof(thread), " in thread %" PRId32, loss->first_task.tid);
    else if (capture->file)
        snprintf(thread, sizeof(thread), " in an unknown thread");
    snprintf(text, COST_SIZE, "%s%s%s%s", code_loss_cost(loss, (char[CODE_COST_SIZE]){0}),
             *address || *thread ? ", first" : "", address, thread);
}

static void diagnose_unmapped(const struct capture *capture, const struct tally *tally,
                              const struct code_loss *loss, const char *cost, note_list *notes)
{
    if (loss->privilege != PRIVILEGE_GUEST && capture->file && tally_all_false_instructions(tally))
        notes_add(notes,
                  "code seemed to run where no map lies, but wrong code may have led there (%s)",
                  cost);
    else if (!capture->file)
        notes_add(notes, "code ran where no dump or image lies (%s). Add it with --image", cost);
    else if (loss->privilege == PRIVILEGE_GUEST)
        notes_add(notes,
                  "a KVM guest ran, and a guest's code is never read from the host's files. Give "
                  "--guestvmlinux to decode its kernel (%s)",
                  cost);
    else if (loss->first_task.tid == NO_THREAD)
        notes_add(notes, "the trace does not say which thread ran, so its code is unknown. %s (%s)",
                  remedy_for_unknown_threads(capture), cost);
    else if (loss->first_task.pid < 0)
        notes_add(notes,
                  "no record describes the thread that ran. Record from the host, not from inside "
                  "a container, and with -a if other programs share the CPUs (%s)",
                  cost);
    else
        notes_add(notes,
                  "code ran at addresses that no recorded map covers: records were lost, or the "
                  "trace is damaged (%s)",
                  cost);
}

static const struct map *find_rival(const struct machine *machine, const struct code_loss *loss)
{
    const struct map *map = loss->first_map;
    if (loss->privilege != PRIVILEGE_USER)
        return maps_find_rival(&machine->kernel_maps, map, loss->first_address);
    // If the TID was reused, the rival is the earlier process's.
    const struct thread *thread = machine_find_thread(machine, loss->first_task.tid, TIME_NEVER);
    for (; thread; thread = thread->earlier) {
        const struct map *rival = maps_find_rival(&thread->process->maps, map, loss->first_address);
        if (rival)
            return rival;
    }
    return NULL;
}

static void diagnose_rivals(const struct capture *capture, const struct code_loss *loss,
                            const char *cost, note_list *notes)
{
    const struct map *rival = find_rival(capture->machine, loss);
    bool is_named = rival && rival->image != loss->image;
    notes_add(notes,
              "%s shares its addresses with %s (after exec, dlopen or a JIT), and the times do not "
              "tell which ran (%s)",
              loss->image->identity.name, is_named ? rival->image->identity.name : "other code",
              cost);
}

static const char *remedy_for_contradiction(const struct capture *capture,
                                            const struct image *image)
{
    if (!capture->file)
        return "Check that this is the code that ran, at the right address, and that the trace "
               "unit's registers are right";
    if (image_is_in_kernel(image))
        return capture->recorder == RECORDER_PERF && !image->code.is_from_kcore
                   ? "A running kernel patches itself: record with --kcore"
                   : "A running kernel patches itself";
    return capture->recorder == RECORDER_PERF
               ? "It is not the build that ran, or the trace is damaged; `perf archive` gathers "
                 "the right files"
               : "It is not the build that ran, or the trace is damaged; copy the file from the "
                 "device";
}

static void diagnose_contradiction(const struct capture *capture, const struct tally *tally,
                                   const struct code_loss *loss, const char *cost, note_list *notes)
{
    char doubt[DOUBT_SIZE] = "";
    uint64_t count = tally_doubtful_instructions(tally, loss);
    if (tally_false_instructions(tally, loss))
        snprintf(doubt, sizeof(doubt), ", so the %s instruction%s counted in it %s probably false",
                 GROUPED(count), plural_s(count), count == 1 ? "is" : "are");
    else if (count)
        snprintf(doubt, sizeof(doubt),
                 ", so some of the %s instructions counted in it may be false", GROUPED(count));
    notes_add(notes, "%s: the trace contradicts %s (%s)%s. %s", loss->image->identity.name,
              capture->file ? "the file at hand" : "these bytes", cost, doubt,
              remedy_for_contradiction(capture, loss->image));
}

static void diagnose_missing_part(const struct capture *capture, const struct image *image,
                                  const char *cost, note_list *notes)
{
    const char *name = image->identity.name;
    if (image->identity.kind == IMAGE_ANONYMOUS)
        notes_add(notes,
                  "%s: code ran in memory that has no file, as a JIT's does (%s). Have the JIT "
                  "write a jitdump file",
                  name, cost);
    else if (image->identity.kind == IMAGE_MODULE)
        notes_add(notes,
                  "%s: a branch leads to a place that is not known, or through a PLT (%s). Give "
                  "--vmlinux and --kallsyms%s",
                  name, cost, finder_or_kcore(&image->set->finder));
    else
        notes_add(notes, "%s: code ran at addresses for which the file at hand has no bytes (%s)%s",
                  name, cost,
                  capture->file && !image->identity.build_id.size
                      ? ". No build-id was recorded, so check that it is the build that ran"
                      : "");
}

/** A counts file keeps what was lost, but not where or why. */
static void diagnose_summed_loss(const struct code_loss *loss, const char *cost, note_list *notes)
{
    notes_add(
        notes,
        "%s: %s when the counts were exported (%s)%s. `etmscope info` on the captures says how "
        "to mend that; then export them again",
        loss->image ? loss->image->identity.name : "code in no known file",
        gap_reason_name(loss->reason), cost,
        loss->reason == GAP_WRONG_CODE ? ", so any counts of it may be false" : "");
}

void diagnose_code_loss(const struct capture *capture, const struct tally *tally,
                        const struct code_loss *loss, note_list *notes)
{
    char cost[COST_SIZE];
    describe_cost(capture, loss, cost);
    if (capture->summed.count)
        diagnose_summed_loss(loss, cost, notes);
    else if (!loss->image)
        diagnose_unmapped(capture, tally, loss, cost, notes);
    else if (loss->reason == GAP_AMBIGUOUS_CODE)
        diagnose_rivals(capture, loss, cost, notes);
    else if (image_problem(loss->image))
        notes_add(notes, "%s (%s)", image_problem(loss->image), cost);
    else if (loss->reason == GAP_MISSING_CODE)
        diagnose_missing_part(capture, loss->image, cost, notes);
    else
        diagnose_contradiction(capture, tally, loss, cost, notes);
}
