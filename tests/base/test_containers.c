// The table, the heap and the tournament, against plain arrays that do the same slowly.
#include "base/heap.h"
#include "base/table.h"
#include "base/tournament.h"
#include "tests/support/testing.h"

enum {
    KEYS = 300,
    SEATS = 40,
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

struct entrant {
    uint64_t time;
    uint64_t order;
    size_t seat;
};

static int compare_entrants(const void *a, const void *b)
{
    const struct entrant *first = a;
    const struct entrant *second = b;
    int order = compare_u64(first->time, second->time);
    return order ? order : compare_u64(first->order, second->order);
}

/** Few different times, so that ties are common; half of them at the very end of the range. */
static void enter_at_random(const struct tournament *tournament, struct entrant *entrant,
                            uint64_t *random)
{
    uint64_t time = next_random(random) % 4;
    if (next_random(random) % 2)
        time = UINT64_MAX - time;
    entrant->time = min_u64(time, CONTENDER_LATEST);
    struct contender winner = tournament_enter(tournament, entrant->seat,
                                               contender_make(time, entrant->order, entrant->seat));
    assert_memory_equal(&winner, tournament_winner(tournament), sizeof(winner));
}

static void a_tournament_is_won_by_the_first_in_sorted_order(void **state)
{
    (void)state;
    struct tournament tournament = {0};
    assert_null(tournament_winner(&tournament));
    struct entrant model[SEATS];
    size_t count = 0;
    uint64_t random = 3;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        bool is_filling = round / 1000 % 2 == 0; // it fills and empties by turns
        size_t chosen =
            count && next_random(&random) % 2 ? (size_t)(next_random(&random) % count) : 0;
        uint64_t move = next_random(&random) % 4;
        if (count == 0 || (count < SEATS && move < (is_filling ? 2 : 1))) {
            model[count].order = round;
            assert_true(tournament_take_seat(&tournament, &model[count].seat));
            enter_at_random(&tournament, &model[count++], &random);
        } else if (move == 3) {
            enter_at_random(&tournament, &model[chosen], &random);
        } else {
            tournament_leave_seat(&tournament, model[chosen].seat);
            model[chosen] = model[--count];
        }

        qsort(model, count, sizeof(*model), compare_entrants);
        const struct contender *winner = tournament_winner(&tournament);
        assert_int_equal(winner != NULL, count > 0);
        if (winner && count) {
            assert_int_equal(winner->time, model[0].time);
            assert_int_equal(contender_seat(*winner), model[0].seat);
        }
    }
    assert_int_equal(tournament.seat_count, 64); // it has grown, and free seats were used again
    tournament_free(&tournament);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_keeps_what_was_put_and_not_removed),
        cmocka_unit_test(a_heap_gives_its_entries_in_order),
        cmocka_unit_test(a_heap_merges_sequences_by_retiming_its_top),
        cmocka_unit_test(a_tournament_is_won_by_the_first_in_sorted_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
