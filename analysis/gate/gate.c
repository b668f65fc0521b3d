#include "analysis/gate/gate.h"

#include "analysis/advice/diagnosis.h"
#include "base/text.h"

static const char *first_note(const note_list *notes, const char *otherwise)
{
    return notes->count ? notes->items[0] : otherwise;
}

static struct error *judge_decoded(const struct gate_evidence *evidence, struct verdicts *verdicts)
{
    uint64_t count = evidence->current->instructions;
    uint64_t false_count = tally_all_false_instructions(evidence->tally);
    struct verdict verdict = {.check = "decoded",
                              .has_passed = count > 0 && !false_count,
                              .has_value = true,
                              .value = count};
    if (false_count)
        return verdicts_add(verdicts, verdict,
                            "%s of the instructions are probably false, because a binary is not "
                            "the one that ran; `etmscope info` names it",
                            GROUPED(false_count));
    if (count)
        return verdicts_add(verdicts, verdict, "%s instruction%s", GROUPED(count), plural_s(count));
    if (evidence->tally->instructions)
        return verdicts_add(verdicts, verdict,
                            "nothing passes the filters; without them there are %s instructions",
                            GROUPED(evidence->tally->instructions));

    note_list notes = {0};
    diagnose_emptiness(evidence->capture, evidence->tally, &notes);
    struct error *error =
        verdicts_add(verdicts, verdict, "%s", first_note(&notes, "no instruction was decoded"));
    notes_free(&notes);
    return error;
}

static struct error *judge_gaps(uint64_t max_gaps, const struct tally *tally,
                                struct verdicts *verdicts)
{
    struct verdict verdict = {.check = "gaps",
                              .has_passed = tally->gaps <= max_gaps,
                              .has_value = true,
                              .has_limit = true,
                              .value = tally->gaps,
                              .limit = max_gaps};
    note_list notes = {0};
    diagnose_gap_total(tally, &notes);
    const char *found = first_note(&notes, "the trace has no gaps");
    struct error *error =
        verdict.has_passed
            ? verdicts_add(verdicts, verdict, "%s; the limit is %s", found, GROUPED(max_gaps))
            : verdicts_add(verdicts, verdict, "%s; that is %s over the limit of %s", found,
                           GROUPED(tally->gaps - max_gaps), GROUPED(max_gaps));
    notes_free(&notes);
    return error;
}

static struct error *judge_records(struct losses losses, struct verdicts *verdicts)
{
    losses.gaps = 0;            // they have a verdict of their own
    losses.is_snapshot = false; // the user chose these two
    losses.is_filtered = false;
    char text[LOSSES_TEXT_SIZE];
    struct verdict verdict = {.check = "records", .has_passed = !losses_describe(&losses, text)};
    return verdicts_add(verdicts, verdict, "the capture %s",
                        verdict.has_passed ? "is whole, and lost no records" : text);
}

struct error *gate_judge(const struct gate_rules *rules, const struct gate_evidence *evidence,
                         struct verdicts *verdicts)
{
    TRY(judge_decoded(evidence, verdicts));
    TRY(judge_gaps(rules->max_gaps, evidence->tally, verdicts));
    TRY(judge_records(evidence->current->losses, verdicts));
    if (rules->symbols.count)
        TRY(gate_judge_symbols(rules, evidence, verdicts));
    return evidence->baseline ? gate_judge_increase(rules, evidence, verdicts) : NULL;
}
