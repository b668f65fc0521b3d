// The drain policy, on rings that are only numbers.
#include "live/drain.h"
#include "tests/support/testing.h"

enum {
    RING_COUNT = 3
};

struct rings {
    size_t waiting[RING_COUNT];
    size_t largest_batch;
    size_t last_ring;
    size_t turn; // pages of `last_ring` in a row
    size_t longest_turn;
    struct drain_share shares[RING_COUNT];
};

static struct error *read_pages(void *context, size_t ring, size_t most, size_t *pages)
{
    struct rings *rings = context;
    *pages = most < rings->waiting[ring] ? most : rings->waiting[ring];
    rings->waiting[ring] -= *pages;
    rings->turn = *pages + (ring == rings->last_ring ? rings->turn : 0);
    rings->last_ring = ring;
    if (most > rings->largest_batch)
        rings->largest_batch = most;
    if (rings->turn > rings->longest_turn)
        rings->longest_turn = rings->turn;
    return NULL;
}

static struct drain drain_of(struct rings *rings)
{
    return (struct drain){read_pages, rings, rings->shares, RING_COUNT};
}

static void busy_rings_take_turns_in_small_batches(void **state)
{
    (void)state;
    struct rings rings = {.waiting = {1000, 5, 1000}};
    struct drain drain = drain_of(&rings);
    drain_start_period(&drain, 5000);
    assert_no_error(drain_pass(&drain));
    assert_int_equal(rings.waiting[0] + rings.waiting[1] + rings.waiting[2], 0);
    assert_int_equal(rings.largest_batch, 32);
    assert_int_equal(rings.longest_turn, 256);
}

static void a_quota_holds_for_all_the_passes_of_a_period(void **state)
{
    (void)state;
    struct rings rings = {.waiting = {1000, 30, 0}};
    struct drain drain = drain_of(&rings);
    drain_start_period(&drain, 100);
    assert_no_error(drain_pass(&drain));
    rings.waiting[1] = 1000;
    assert_no_error(drain_pass(&drain));
    assert_int_equal(rings.waiting[0], 900);
    assert_int_equal(rings.waiting[1], 930);

    rings.waiting[2] = 1000;
    drain_start_period(&drain, 100);
    assert_no_error(drain_pass(&drain));
    assert_int_equal(rings.waiting[0], 800);
    assert_int_equal(rings.waiting[2], 900);
}

static void a_flush_has_its_own_bound_and_spends_no_quota(void **state)
{
    (void)state;
    struct rings rings = {.waiting = {1000, 50, 0}};
    struct drain drain = drain_of(&rings);
    drain_start_period(&drain, 10);
    assert_no_error(drain_flush(&drain, 300));
    assert_int_equal(rings.waiting[0], 700);
    assert_int_equal(rings.waiting[1], 0);
    assert_no_error(drain_pass(&drain));
    assert_int_equal(rings.waiting[0], 690);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(busy_rings_take_turns_in_small_batches),
        cmocka_unit_test(a_quota_holds_for_all_the_passes_of_a_period),
        cmocka_unit_test(a_flush_has_its_own_bound_and_spends_no_quota),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
