#include "analysis/gate/gate.h"
#include "analysis/symbol_search.h"
#include "base/text.h"

enum {
    SUGGESTION_SIZE = 512
};

struct symbol_judge {
    const struct gate_evidence *evidence;
    struct report report; // with every symbol: --symbols must not hide one that ran
};

/** Only binaries whose code could show in the counts: any other would pass for not executed. */
static struct error *search_binaries(const struct symbol_judge *judge, struct symbol_search *search)
{
    const struct totals *totals = &judge->report.totals;
    bool has_kernel_trace = totals->instructions > totals->user_instructions;
    bool has_user_trace = totals->user_instructions > 0 || !has_kernel_trace;
    VEC_FOR (image, &judge->evidence->capture->machine->images.images) {
        if ((image_is_in_kernel(*image) ? has_kernel_trace : has_user_trace) &&
            filter_passes_image(judge->evidence->filter, *image))
            TRY(symbol_search_in(search, *image));
    }
    if (judge->evidence->capture->summed.count == 0)
        return NULL;
    // A counts file names functions that no binary at hand has.
    VEC_FOR (site, &judge->evidence->counts->sites) {
        VEC_FOR (function, &site->functions) {
            if (function->symbol)
                TRY(symbol_search_try(search,
                                      (struct symbol_match){site->image, function->symbol}));
        }
    }
    return NULL;
}

/** By linkage names: overloads share the name that a report shows. */
static struct error *count_instructions(const struct counts *counts,
                                        const struct symbol_search *search, uint64_t *instructions)
{
    struct filter filter = {0};
    bool has_memory = VEC_RESERVE(&filter.symbols, search->matches.count);
    for (size_t i = 0; i < search->matches.count && has_memory; i++) {
        if (search->matches.items[i].symbol->is_ifunc)
            continue; // it runs as the program loads, whether or not anything calls it
        char *name = strdup(search->matches.items[i].symbol->linkage_name);
        filter.symbols.items[filter.symbols.count++] = name;
        has_memory = name != NULL;
    }
    struct report report = {0};
    struct error *error =
        has_memory ? report_build(&report, counts, &measurement_order, &filter) : error_no_memory();
    *instructions = report.totals.instructions;
    report_free(&report);
    filter_free(&filter);
    return error;
}

static struct error *judge_symbol(const struct symbol_judge *judge, const struct symbol_rule *rule,
                                  struct symbol_search *search, struct verdicts *verdicts)
{
    struct verdict verdict = {.check = rule->must_run ? "executed" : "not-executed",
                              .symbol = rule->symbol};
    TRY(search_binaries(judge, search));
    char suggestion[SUGGESTION_SIZE];
    if (search->matches.count == 0)
        return verdicts_add(verdicts, verdict, "no traced binary at hand has this symbol%s",
                            search->nearest_count
                                ? symbol_search_suggest(search, suggestion, sizeof(suggestion))
                                : "; it may be inlined, or its binary stripped");
    if (symbol_search_misses_implementations(search))
        return verdicts_add(verdicts, verdict, "it " IFUNC_ADVICE);
    verdict.has_value = true;
    TRY(count_instructions(judge->evidence->counts, search, &verdict.value));
    if (verdict.value) {
        verdict.has_passed = rule->must_run;
        return verdicts_add(verdicts, verdict, "it ran %s instruction%s", GROUPED(verdict.value),
                            plural_s(verdict.value));
    }
    char losses[LOSSES_TEXT_SIZE];
    if (losses_describe(&judge->evidence->current->losses, losses))
        return verdicts_add(verdicts, verdict, "it was not seen, but may have run: the capture %s",
                            losses);
    if (judge->report.totals.instructions == 0)
        return verdicts_add(verdicts, verdict, "there is no instruction to judge by");
    verdict.has_passed = !rule->must_run;
    return verdicts_add(verdicts, verdict, "it did not run");
}

struct error *gate_judge_symbols(const struct gate_rules *rules,
                                 const struct gate_evidence *evidence, struct verdicts *verdicts)
{
    struct symbol_judge judge = {.evidence = evidence};
    struct error *error =
        report_build(&judge.report, evidence->counts, &measurement_order, &(struct filter){0});
    for (size_t i = 0; i < rules->symbols.count && !error; i++) {
        const struct symbol_rule *rule = &rules->symbols.items[i];
        struct symbol_search search = {.name = rule->symbol};
        error = judge_symbol(&judge, rule, &search, verdicts);
        symbol_search_free(&search);
    }
    report_free(&judge.report);
    return error;
}
