#include "analysis/comparison.h"
#include "analysis/gate/gate.h"
#include "base/text.h"

#include <stdio.h>

enum {
    CHANGE_TEXT_SIZE = 160,
    DOUBT_TEXT_SIZE = LOSSES_TEXT_SIZE + 32
};

/** In whole numbers, so that an increase of exactly the limit passes. */
static uint64_t greatest_allowed(uint64_t before, uint64_t max_increase)
{
    uint64_t increase;
    if (__builtin_mul_overflow(before / MILLIONTHS_IN_ALL, max_increase, &increase))
        return UINT64_MAX;
    uint64_t rest = before % MILLIONTHS_IN_ALL * max_increase / MILLIONTHS_IN_ALL;
    return add_saturating(before, add_saturating(increase, rest));
}

static struct verdict verdict_on(const char *check, struct change change, uint64_t max_increase)
{
    uint64_t limit = greatest_allowed(change.before, max_increase);
    return (struct verdict){.check = check,
                            .has_passed = change.after <= limit,
                            .has_value = true,
                            .has_limit = true,
                            .has_baseline = true,
                            .value = change.after,
                            .limit = limit,
                            .baseline = change.before};
}

static const char *describe_change(struct change change, char text[CHANGE_TEXT_SIZE])
{
    if (change.before == 0)
        snprintf(text, CHANGE_TEXT_SIZE, "%s user-space instruction%s, and none in the baseline",
                 GROUPED(change.after), plural_s(change.after));
    else
        snprintf(text, CHANGE_TEXT_SIZE, "%s -> %s user-space instructions (%s%s, %+.2f%%)",
                 GROUPED(change.before), GROUPED(change.after), change_sign(change),
                 GROUPED(change_size(change)), change_percent(change));
    return text;
}

static struct error *add_with_change(struct verdicts *verdicts, struct verdict verdict,
                                     uint64_t max_increase)
{
    char text[CHANGE_TEXT_SIZE];
    describe_change((struct change){verdict.baseline, verdict.value}, text);
    double percent = (double)max_increase / MILLIONTHS_PER_PERCENT;
    if (verdict.has_passed)
        return verdicts_add(verdicts, verdict, "%s; the limit is +%.11g%%", text, percent);
    return verdicts_add(verdicts, verdict, "%s; that is %s over the limit of +%.11g%%", text,
                        GROUPED(verdict.value - verdict.limit), percent);
}

/** Writes why the counts of @side, which goes by @name, prove nothing. False if they do. */
static bool describe_doubt(const char *name, const struct measurement *side,
                           char text[DOUBT_TEXT_SIZE])
{
    char losses[LOSSES_TEXT_SIZE];
    if (losses_describe(&side->losses, losses))
        snprintf(text, DOUBT_TEXT_SIZE, "the %s %s", name, losses);
    else if (side->user_instructions == 0)
        snprintf(text, DOUBT_TEXT_SIZE, "the %s has no user-space instruction", name);
    else
        return false;
    return true;
}

/** A verdict for each symbol that grew too much, or else one for them all. */
static struct error *judge_each_symbol(const struct gate_rules *rules,
                                       const struct comparison *comparison,
                                       struct verdicts *verdicts)
{
    size_t earlier_failures = verdicts->failures;
    size_t judged = 0;
    VEC_FOR (row, &comparison->symbols) {
        if (row->change.after < max_u64(rules->min_instructions, 1))
            continue;
        judged++;
        struct verdict verdict = verdict_on("per-symbol", row->change, rules->max_increase);
        verdict.symbol = row->symbol;
        verdict.binary = row->binary;
        if (!verdict.has_passed)
            TRY(add_with_change(verdicts, verdict, rules->max_increase));
    }
    if (verdicts->failures > earlier_failures)
        return NULL;
    return verdicts_add(verdicts, (struct verdict){.check = "per-symbol", .has_passed = true},
                        "%s symbol%s compared, and none is over the limit", GROUPED(judged),
                        plural_s(judged));
}

static struct error *judge_comparison(const struct gate_rules *rules,
                                      const struct gate_evidence *evidence,
                                      const struct comparison *comparison,
                                      struct verdicts *verdicts)
{
    struct verdict total = verdict_on("increase", comparison->total, rules->max_increase);
    char doubt[DOUBT_TEXT_SIZE];
    if (describe_doubt("capture", evidence->current, doubt) ||
        describe_doubt("baseline", evidence->baseline, doubt)) {
        char change[CHANGE_TEXT_SIZE];
        total.has_passed = false;
        return verdicts_add(verdicts, total, "cannot be judged, because %s. What decoded: %s",
                            doubt, describe_change(comparison->total, change));
    }
    TRY(add_with_change(verdicts, total, rules->max_increase));
    return rules->is_per_symbol ? judge_each_symbol(rules, comparison, verdicts) : NULL;
}

struct error *gate_judge_increase(const struct gate_rules *rules,
                                  const struct gate_evidence *evidence, struct verdicts *verdicts)
{
    struct comparison comparison = {0};
    struct error *error =
        comparison_make(&comparison, evidence->baseline, evidence->current, COMPARE_USER_SPACE);
    if (!error)
        error = judge_comparison(rules, evidence, &comparison, verdicts);
    comparison_free(&comparison);
    return error;
}
