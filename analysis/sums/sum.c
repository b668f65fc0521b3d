#include "analysis/sums/sum.h"

#include "base/text.h"
#include "timeline/event.h"

_Static_assert(ISA_T32 == 2 && EXIT_JUMP == 2 && EXIT_EXCEPTION_RETURN == 7 &&
                   GAP_MISSING_CODE == 6 && GAP_REASON_COUNT == 10 && PRIVILEGE_GUEST == 2,
               "counts files hold these numbers, so a change needs a new version of the format");

enum {
    FEWEST_ROWS_TO_FOLD = 4096,
    LARGEST_INSTRUCTION = 4
};

// clang-format off
#define NUMBER(greatest) {COLUMN_NUMBER, greatest}
#define NAME {COLUMN_NAME, 0}
#define IMAGE {COLUMN_IMAGE, 0}
// clang-format on
#define SITE NAME, NAME, IMAGE
#define REASON NUMBER(GAP_REASON_COUNT - 1)
#define OFFSET NUMBER(UINT64_MAX)

const struct sum_table_spec sum_table_specs[SUM_TABLE_COUNT] = {
    [SUM_TOTALS] = {"totals", 1, 1, {NUMBER(SUM_TOTAL_COUNT - 1)}},
    [SUM_GAPS] = {"gaps", 1, 3, {REASON}},
    [SUM_CODE_LOSSES] = {"code losses", 3, 3, {REASON, IMAGE, NUMBER(PRIVILEGE_GUEST)}},
    [SUM_IMAGES] = {"images", 1, 1, {IMAGE}},
    [SUM_SITE_GAPS] = {"site gaps", 3, 1, {SITE}},
    [SUM_RUNS] = {"runs",
                  SUM_KEY_WORDS,
                  1,
                  {SITE, OFFSET, NUMBER(SUM_LONGEST_RUN), NUMBER(SUM_LONGEST_RUN), NUMBER(ISA_T32),
                   NUMBER(LARGEST_INSTRUCTION), NUMBER(EXIT_EXCEPTION_RETURN), IMAGE, OFFSET}},
    [SUM_CYCLES] = {"cycles", 4, 1, {SITE, OFFSET}},
    [SUM_FUNCTIONS] = {"functions", 4, SUM_COUNT_WORDS, {SITE, NAME}},
};

struct error *sum_number_name(struct sum *sum, const char *name, uint64_t *number)
{
    *number = 0;
    if (!name)
        return NULL;
    if (strlen(name) > SUM_LONGEST_NAME)
        return error_new(ERROR_UNSUPPORTED, "the name %.40s... is over the limit of %s bytes", name,
                         GROUPED(SUM_LONGEST_NAME));
    const char *kept = names_intern(&sum->storage, name);
    TRY_ALLOC(kept);
    *number = table_get_number(&sum->numbers, (uintptr_t)kept, 0);
    if (*number)
        return NULL;
    if (sum->names.count == SUM_MOST_NAMES)
        return error_new(ERROR_UNSUPPORTED,
                         "the counts have more than the limit of %s names; add up fewer captures",
                         GROUPED(SUM_MOST_NAMES));
    TRY_ALLOC(VEC_PUSH(&sum->names, kept) &&
              table_put_number(&sum->numbers, (uintptr_t)kept, 0, sum->names.count));
    *number = sum->names.count;
    return NULL;
}

int sum_row_compare(const void *a, const void *b)
{
    const struct sum_row *first = a;
    const struct sum_row *second = b;
    for (size_t i = 0; i < SUM_KEY_WORDS; i++) {
        if (first->key[i] != second->key[i])
            return compare_u64(first->key[i], second->key[i]);
    }
    return 0;
}

static struct error *add_counts(struct sum_row *row, const struct sum_row *other)
{
    for (size_t i = 0; i < SUM_COUNT_WORDS; i++) {
        row->counts[i] = add_saturating(row->counts[i], other->counts[i]);
        if (row->counts[i] > SUM_GREATEST_COUNT)
            return error_new(ERROR_UNSUPPORTED,
                             "a count would overflow its limit of %s; add up fewer captures",
                             GROUPED(SUM_GREATEST_COUNT));
    }
    return NULL;
}

/** Sorts the rows, and adds up those with equal keys. */
static struct error *fold(struct sum *sum, enum sum_table table)
{
    struct sum_rows *list = &sum->tables[table];
    VEC_SORT(&list->rows, sum_row_compare);
    size_t kept = 0;
    VEC_FOR (row, &list->rows) {
        if (kept && sum_row_compare(&list->rows.items[kept - 1], row) == 0)
            TRY(add_counts(&list->rows.items[kept - 1], row));
        else
            list->rows.items[kept++] = *row;
    }
    list->rows.count = list->folded_count = kept;
    if (kept > SUM_MOST_ROWS)
        return error_new(ERROR_UNSUPPORTED,
                         "the table of %s has more than the limit of %s rows; add up fewer "
                         "captures, or choose some code with --dsos",
                         sum_table_specs[table].name, GROUPED(SUM_MOST_ROWS));
    return NULL;
}

struct error *sum_add_row(struct sum *sum, enum sum_table table, struct sum_row row)
{
    uint64_t greatest = 0;
    for (size_t i = 0; i < SUM_COUNT_WORDS; i++)
        greatest = max_u64(greatest, row.counts[i]);
    if (greatest == 0)
        return NULL;
    if (greatest > SUM_GREATEST_COUNT)
        return error_new(ERROR_UNSUPPORTED, "a count in the table of %s is over the limit of %s",
                         sum_table_specs[table].name, GROUPED(SUM_GREATEST_COUNT));
    struct sum_rows *list = &sum->tables[table];
    TRY_ALLOC(VEC_PUSH(&list->rows, row));
    // Folding at each doubling makes memory grow with the code that ran, not with the captures.
    bool is_due = list->rows.count >= 2 * list->folded_count + FEWEST_ROWS_TO_FOLD;
    return is_due ? fold(sum, table) : NULL;
}

/** @numbers gives each name's number in @sum by that in @other, or 0 until it is first needed. */
static struct error *add_table(struct sum *sum, const struct sum *other, enum sum_table table,
                               uint64_t *numbers)
{
    const struct sum_table_spec *spec = &sum_table_specs[table];
    VEC_FOR (theirs, &other->tables[table].rows) {
        struct sum_row row = *theirs;
        for (size_t i = 0; i < spec->key_words; i++) {
            if (spec->columns[i].kind == COLUMN_NUMBER)
                continue;
            uint64_t *number = &numbers[row.key[i]];
            if (!*number)
                TRY(sum_number_name(sum, sum_name(other, row.key[i]), number));
            row.key[i] = *number;
        }
        TRY(sum_add_row(sum, table, row));
    }
    return NULL;
}

struct error *sum_add(struct sum *sum, const struct sum *other)
{
    uint64_t *numbers = calloc(other->names.count + 1, sizeof(*numbers));
    TRY_ALLOC(numbers);
    struct error *error = NULL;
    for (enum sum_table table = 0; table < SUM_TABLE_COUNT && !error; table++)
        error = add_table(sum, other, table, numbers);
    free(numbers);
    return error;
}

/** Calls @visit with each word of a key that is a name's number. */
static void visit_name_columns(struct sum *sum, void (*visit)(uint64_t *word, uint64_t *numbers),
                               uint64_t *numbers)
{
    for (enum sum_table table = 0; table < SUM_TABLE_COUNT; table++) {
        const struct sum_table_spec *spec = &sum_table_specs[table];
        VEC_FOR (row, &sum->tables[table].rows) {
            for (size_t i = 0; i < spec->key_words; i++) {
                if (spec->columns[i].kind != COLUMN_NUMBER && row->key[i])
                    visit(&row->key[i], numbers);
            }
        }
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): its type is the visitor's
static void mark_as_used(uint64_t *word, uint64_t *numbers)
{
    numbers[*word] = 1;
}

// NOLINTNEXTLINE(readability-non-const-parameter): its type is the visitor's
static void renumber(uint64_t *word, uint64_t *numbers)
{
    *word = numbers[*word];
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/** @numbers is zeroed, and has a place for each name's number. */
static struct error *settle_names(struct sum *sum, uint64_t *numbers)
{
    visit_name_columns(sum, mark_as_used, numbers);
    size_t kept = 0;
    for (size_t i = 0; i < sum->names.count; i++) {
        if (numbers[i + 1])
            sum->names.items[kept++] = sum->names.items[i];
        else
            table_remove(&sum->numbers, (uintptr_t)sum->names.items[i], 0);
    }
    sum->names.count = kept;
    VEC_SORT(&sum->names, compare_names);
    for (size_t i = 0; i < kept; i++) {
        uintptr_t name = (uintptr_t)sum->names.items[i];
        numbers[table_get_number(&sum->numbers, name, 0)] = i + 1;
        TRY_ALLOC(table_put_number(&sum->numbers, name, 0, i + 1));
    }
    visit_name_columns(sum, renumber, numbers);
    return NULL;
}

struct error *sum_settle(struct sum *sum)
{
    uint64_t *numbers = calloc(sum->names.count + 1, sizeof(*numbers));
    TRY_ALLOC(numbers);
    struct error *error = settle_names(sum, numbers);
    free(numbers);
    for (enum sum_table table = 0; table < SUM_TABLE_COUNT && !error; table++)
        error = fold(sum, table);
    return error;
}

uint64_t sum_total(const struct sum *sum, enum sum_total total)
{
    VEC_FOR (row, &sum->tables[SUM_TOTALS].rows) {
        if (row->key[0] == total)
            return row->counts[0];
    }
    return 0;
}

void sum_free(struct sum *sum)
{
    for (enum sum_table table = 0; table < SUM_TABLE_COUNT; table++)
        VEC_FREE(&sum->tables[table].rows);
    VEC_FREE(&sum->names);
    names_free(&sum->storage);
    table_free(&sum->numbers);
}
