// The table and the heap, against plain arrays that do the same slowly.
#include "base/heap.h"
#include "base/table.h"
#include "tests/support/testing.h"

enum {
    KEYS = 300,
    ROUNDS = 20000
};

static uint64_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return *state >> 33;
}

static void a_table_keeps_what_was_put_and_not_removed(void **state)
{
    (void)state;
    struct table table = {0};
    size_t model[KEYS] = {0};
    uint64_t random = 1;
    for (size_t round = 1; round <= ROUNDS; round++) {
        uint64_t key = next_random(&random) % KEYS;
        model[key] = next_random(&random) % 3 ? round : 0;
        if (model[key])
            assert_true(table_put_number(&table, key / 20, key % 20, round));
        else
            table_remove(&table, key / 20, key % 20);
        uint64_t other = next_random(&random) % KEYS;
        assert_int_equal(table_get_number(&table, other / 20, other % 20), model[other]);
    }
    table_free(&table);
}

static void a_heap_gives_its_entries_in_order(void **state)
{
    (void)state;
    heap entries = {0};
    uint64_t random = 2;
    size_t counts[KEYS] = {0};
    for (size_t round = 0; round < ROUNDS; round++) {
        uint64_t key = next_random(&random) % KEYS;
        counts[key]++;
        assert_true(
            heap_push(&entries, (struct heap_entry){key / 100, {key / 10 % 10, key % 10}, NULL}));
    }
    for (uint64_t key = 0; key < KEYS; key++) {
        for (; counts[key] > 0; counts[key]--, heap_pop(&entries)) {
            const struct heap_entry *top = &entries.items[0];
            assert_int_equal(top->time * 100 + top->ties[0] * 10 + top->ties[1], key);
        }
    }
    assert_null(heap_top(&entries));
    VEC_FREE(&entries);
}

static void a_heap_merges_sequences_by_retiming_its_top(void **state)
{
    (void)state;
    uint64_t times[5] = {0};
    heap entries = {0};
    for (size_t i = 0; i < ARRAY_SIZE(times); i++)
        assert_true(heap_push(&entries, (struct heap_entry){.ties = {i}}));
    uint64_t random = 3;
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t least = 0;
        for (size_t i = 1; i < ARRAY_SIZE(times); i++)
            least = times[i] < times[least] ? i : least;
        assert_int_equal(entries.items[0].ties[0], least);
        times[least] += next_random(&random) % 4;
        heap_retime_top(&entries, times[least]);
    }
    VEC_FREE(&entries);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_keeps_what_was_put_and_not_removed),
        cmocka_unit_test(a_heap_gives_its_entries_in_order),
        cmocka_unit_test(a_heap_merges_sequences_by_retiming_its_top),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
