// Compares the library's events with a case's `expect` and `facts` statements.
#include "tests/cases/checks.h"
#include "tests/cases/listing.h"
#include "tests/support/testing.h"

#include <inttypes.h>
#include <stdio.h>

#define SPAN_MARK ".."

enum {
    SHOWN_EVENTS = 30
};

/** The first word of each event that is expected: its kind, which its fields follow. */
typedef VEC(const struct word *) expected_list;

static expected_list expected_events(const struct case_text *text)
{
    expected_list events = {0};
    for (struct statement *expect = NULL; case_next(text, "expect", &expect);) {
        for (const struct word *word = expect->words; word; word = word->next) {
            for (uint64_t i = 0; !word->key && i < word->repeat; i++) {
                if (!VEC_PUSH(&events, word))
                    fail_test("out of memory");
            }
        }
    }
    return events;
}

static bool field_matches(struct trace_case *built, const struct word *wanted,
                          const struct listed_field *field)
{
    if (field->text)
        return strcmp(wanted->text, field->text) == 0;
    if (field->is_address)
        return case_code_address(&built->code, wanted->line, wanted->text) == field->number;

    struct case_text *text = &built->text;
    const char *mark = strstr(wanted->text, SPAN_MARK);
    if (!mark)
        return case_number(text, wanted->line, wanted->text) == field->number;
    const char *low = case_copy(text, wanted->text, (size_t)(mark - wanted->text));
    return field->number >= case_number(text, wanted->line, low) &&
           field->number <= case_number(text, wanted->line, mark + strlen(SPAN_MARK));
}

static bool event_matches(struct trace_case *built, const struct word *kind,
                          const struct listed_event *event)
{
    if (!word_is(kind, event->kind))
        return false;
    for (const struct word *wanted = kind->next; wanted && wanted->key; wanted = wanted->next) {
        size_t i = 0;
        while (i < event->field_count && strcmp(event->fields[i].key, wanted->key) != 0)
            i++;
        if (i == event->field_count || !field_matches(built, wanted, &event->fields[i]))
            return false;
    }
    return true;
}

static void show_address(const struct case_code *code, uint64_t address)
{
    const struct case_label *label = case_code_label_near(code, address);
    if (!label)
        fprintf(stderr, "%#" PRIx64, address);
    else if (label->address == address)
        fprintf(stderr, "%s", label->name);
    else
        fprintf(stderr, "%s+%" PRIu64, label->name, address - label->address);
}

static void show_actual(const struct case_code *code, const struct listed_event *event)
{
    fprintf(stderr, "%s", event->kind);
    for (size_t i = 0; i < event->field_count; i++) {
        const struct listed_field *field = &event->fields[i];
        fprintf(stderr, " %s=", field->key);
        if (field->text)
            fprintf(stderr, "%s", field->text);
        else if (field->is_address)
            show_address(code, field->number);
        else
            fprintf(stderr, "%" PRId64, (int64_t)field->number);
    }
    fprintf(stderr, "\n");
}

static void show_expected(const struct word *kind)
{
    fprintf(stderr, "%s", kind->text);
    for (const struct word *field = kind->next; field && field->key; field = field->next)
        fprintf(stderr, " %s=%s", field->key, field->text);
    fprintf(stderr, "   (line %u)\n", kind->line);
}

static void show_both(const struct case_code *code, const expected_list *expected,
                      const struct listing *actual, size_t wrong)
{
    size_t first = wrong > SHOWN_EVENTS / 2 ? wrong - SHOWN_EVENTS / 2 : 0;
    fprintf(stderr, "expected (%zu events):\n", expected->count);
    for (size_t i = first; i < expected->count && i < first + SHOWN_EVENTS; i++) {
        fprintf(stderr, "%c %4zu  ", i == wrong ? '>' : ' ', i + 1);
        show_expected(expected->items[i]);
    }
    fprintf(stderr, "actual (%zu events):\n", actual->events.count);
    for (size_t i = first; i < actual->events.count && i < first + SHOWN_EVENTS; i++) {
        fprintf(stderr, "%c %4zu  ", i == wrong ? '>' : ' ', i + 1);
        show_actual(code, &actual->events.items[i]);
    }
}

static bool events_match(struct trace_case *built, const struct listing *actual)
{
    expected_list expected = expected_events(&built->text);
    size_t same = 0;
    while (same < expected.count && same < actual->events.count &&
           event_matches(built, expected.items[same], &actual->events.items[same]))
        same++;
    assert_no_error(built->text.error);
    bool matches = same == expected.count && same == actual->events.count;
    if (!matches)
        show_both(&built->code, &expected, actual, same);
    VEC_FREE(&expected);
    return matches;
}

static void check_listing(struct trace_case *built, enum engine_kind engine, size_t slice_bytes)
{
    struct listing listing = listing_of(built, engine, slice_bytes);
    for (struct statement *facts = NULL; case_next(&built->text, "facts", &facts);) {
        assert_string_equal(time_kind_name(listing.time_kind),
                            words_text(facts->words, "time", ""));
        words_refuse_unused(&built->text, facts->words);
    }
    if (case_has(&built->text, "expect") && !events_match(built, &listing))
        fail_test("%s: the events differ%s", built->text.path,
                  slice_bytes ? " when the trace is cut at every sync point" : "");
    VEC_FREE(&listing.events);
}

bool check_events(struct trace_case *built, enum engine_kind engine)
{
    if (!case_has(&built->text, "expect") && !case_has(&built->text, "facts"))
        return false;
    check_listing(built, engine, 0);
    // A case is too short to be split among workers unless it is forced to be.
    check_listing(built, engine, 1);
    return true;
}
