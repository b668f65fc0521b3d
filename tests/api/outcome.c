#include "tests/api/outcome.h"

void assert_succeeds(struct etmscope_error *error)
{
    if (error)
        fail_test("unexpected error: %s", etmscope_error_message(error));
}

void assert_fails(struct etmscope_error *error, enum etmscope_failure code, const char *part)
{
    if (!error)
        fail_test("no error, where one about \"%s\" was expected", part);
    assert_contains(etmscope_error_message(error), part);
    assert_int_equal(etmscope_error_code(error), code);
    etmscope_error_free(error);
}

void assert_range(const struct etmscope_range *range, uint64_t start, uint32_t instructions,
                  enum etmscope_exit exit, bool is_taken)
{
    assert_int_equal(range->start, start);
    assert_int_equal(range->instructions, instructions);
    assert_int_equal(range->size, 4 * instructions);
    assert_int_equal(range->last_size, 4);
    assert_int_equal(range->isa, ETMSCOPE_ISA_A64);
    assert_int_equal(range->exit, exit);
    assert_int_equal(range->is_taken, is_taken);
}

const struct etmscope_event *next_event(struct etmscope_reader *reader)
{
    const struct etmscope_event *event = NULL;
    assert_succeeds(etmscope_reader_next(reader, &event));
    return event;
}
