// What counts as lost, beside gaps.
#include "analysis/measurement.h"
#include "tests/support/testing.h"

static void assert_described(struct capture capture, struct tally tally, const char *expected)
{
    struct losses losses = losses_of(&capture, &tally);
    char text[LOSSES_TEXT_SIZE];
    losses_describe(&losses, text);
    assert_string_equal(text, expected);
}

static void samples_are_records_too(void **state)
{
    (void)state;
    assert_described((struct capture){.lost_samples = 2}, (struct tally){0}, "has 2 lost records");
    assert_described((struct capture){.lost_samples = 3, .lost_records = 3}, (struct tally){0},
                     "has 3 lost records");
    assert_described((struct capture){.malformed_records = 1},
                     (struct tally){.malformed_samples = 4}, "has 5 malformed records");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(samples_are_records_too)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
