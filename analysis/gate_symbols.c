#include "analysis/gate.h"
#include "base/text.h"

#include <stdio.h>

enum {
    MAX_SUGGESTIONS = 3,
    SUGGESTIONS_TEXT_SIZE = 512
};

struct symbol_judge {
    const struct gate_evidence *evidence;
    struct report report; // with every symbol: --symbols must not hide one that ran
    VEC(const struct symbol *) known;
};

/** Only binaries whose code could show in the counts: any other would pass for not executed. */
static struct error *list_known_symbols(struct symbol_judge *judge)
{
    const struct totals *totals = &judge->report.totals;
    bool has_kernel_trace = totals->instructions > totals->user_instructions;
    VEC_FOR (image, &judge->evidence->capture->machine->images.images) {
        if ((image_is_in_kernel(*image) && !has_kernel_trace) ||
            !filter_passes_image(judge->evidence->filter, *image))
            continue;
        const symbol_table *table = image_symbols(*image);
        for (size_t i = 0; i < table->count; i++)
            TRY_ALLOC(VEC_PUSH(&judge->known, symbol_table_at(table, i)));
    }
    // A counts file names functions that no binary at hand has.
    VEC_FOR (site, &judge->evidence->counts->sites) {
        for (size_t i = 0; judge->evidence->capture->summed.count && i < site->functions.count;
             i++) {
            if (site->functions.items[i].symbol)
                TRY_ALLOC(VEC_PUSH(&judge->known, site->functions.items[i].symbol));
        }
    }
    return NULL;
}

/** Whether @name is @wanted, or a compiler's copy or part of it, as "parse.isra.0" is. */
static bool names_code_of(const char *name, const char *wanted)
{
    size_t length = strlen(wanted);
    if (strncmp(name, wanted, length) != 0)
        return false;
    const char *suffix = name + length;
    return *suffix == '\0' || *suffix == '.' ||
           strncmp(suffix, " [clone ", strlen(" [clone ")) == 0;
}

/** The names under which the report would have @wanted go into @found. */
static struct error *find_names(const struct symbol_judge *judge, const char *wanted,
                                struct names *names, struct table *found)
{
    VEC_FOR (symbol, &judge->known) {
        if (names_code_of((*symbol)->name, wanted) ||
            names_code_of((*symbol)->linkage_name, wanted) || symbol_has_name(*symbol, wanted)) {
            const char *name = names_intern(names, (*symbol)->name);
            TRY_ALLOC(name && table_put_number(found, (uintptr_t)name, 0, 1));
        }
    }
    return NULL;
}

/** Sets @verdict's value to the instructions that ran in its symbol, if any binary has that. */
static struct error *count_instructions(const struct symbol_judge *judge, struct verdict *verdict)
{
    struct names names = {0};
    struct table found = {0};
    struct error *error = find_names(judge, verdict->symbol, &names, &found);
    verdict->has_value = found.count > 0;
    for (size_t i = 0; i < judge->report.rows.count && !error; i++) {
        const struct report_row *row = &judge->report.rows.items[i];
        const char *name = names_intern(&names, row->cells[KEY_SYM].name);
        if (!name)
            error = error_no_memory();
        else if (table_get_number(&found, (uintptr_t)name, 0))
            verdict->value += row->totals.instructions;
    }
    table_free(&found);
    names_free(&names);
    return error;
}

static const char *nearest_name(const struct symbol_judge *judge, const char *typed,
                                const char *const *taken, size_t taken_count)
{
    struct nearest_word nearest = {.typed = typed};
    VEC_FOR (symbol, &judge->known) {
        bool is_taken = false;
        for (size_t i = 0; i < taken_count; i++)
            is_taken |= strcmp(taken[i], (*symbol)->name) == 0;
        if (!is_taken)
            nearest_word_consider(&nearest, (*symbol)->name);
    }
    return nearest.word;
}

static struct error *fail_unknown_symbol(const struct symbol_judge *judge, struct verdict verdict,
                                         struct verdicts *verdicts)
{
    const char *names[MAX_SUGGESTIONS];
    char list[SUGGESTIONS_TEXT_SIZE] = "";
    for (size_t i = 0; i < MAX_SUGGESTIONS; i++) {
        names[i] = nearest_name(judge, verdict.symbol, names, i);
        if (!names[i])
            break;
        size_t length = strlen(list);
        snprintf(list + length, sizeof(list) - length, "%s%s", i ? ", " : "", names[i]);
    }
    return verdicts_add(verdicts, verdict, "no traced binary at hand has this symbol; %s%s",
                        list[0] ? "nearest: " : "it may be inlined, or its binary stripped", list);
}

static struct error *judge_symbol(const struct symbol_judge *judge, const struct symbol_rule *rule,
                                  struct verdicts *verdicts)
{
    struct verdict verdict = {.check = rule->must_run ? "executed" : "not-executed",
                              .symbol = rule->symbol};
    TRY(count_instructions(judge, &verdict));
    if (!verdict.has_value)
        return fail_unknown_symbol(judge, verdict, verdicts);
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
    if (!error)
        error = list_known_symbols(&judge);
    for (size_t i = 0; i < rules->symbols.count && !error; i++)
        error = judge_symbol(&judge, &rules->symbols.items[i], verdicts);
    VEC_FREE(&judge.known);
    report_free(&judge.report);
    return error;
}
