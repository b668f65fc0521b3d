// Random histories of maps, against a model that has a cell for each address and time.
#include "machine/maps.h"
#include "tests/support/testing.h"

enum {
    ADDRESSES = 48,
    TIMES = 24,
    IMAGES = 3,
    SEEDS = 60
};

struct cell {
    const struct image *image; // NULL: nothing is mapped
    uint64_t offset;
};

struct model {
    struct image images[IMAGES];
    struct cell cells[TIMES][ADDRESSES];
    uint64_t random;
};

static uint64_t pick(struct model *model, uint64_t count)
{
    model->random = model->random * UINT64_C(6364136223846793005) + 1;
    return (model->random >> 33) % count;
}

static void make_history(struct model *model, struct maps *maps, struct arena *storage)
{
    for (uint64_t time = 1; time < TIMES; time++) {
        struct map map = {.start = pick(model, ADDRESSES), .from = time};
        map.end = map.start + 1 + pick(model, ADDRESSES - map.start);
        map.offset = map.start + pick(model, 2); // so that maps often hold the same code
        uint64_t choice = pick(model, IMAGES + 2);
        map.image = choice < IMAGES ? &model->images[choice] : NULL;
        bool is_exec = choice == IMAGES && pick(model, 3) == 0;
        assert_no_error(is_exec ? maps_clear(maps, time) : maps_add(maps, storage, map));
        for (uint64_t at = 0; at < ADDRESSES; at++) {
            bool is_covered = is_exec || (at >= map.start && at < map.end);
            model->cells[time][at] = is_covered ? (struct cell){map.image, map_offset_of(&map, at)}
                                                : model->cells[time - 1][at];
        }
    }
    maps_freeze(maps);
}

/** The latest code at @address in the span, and whether there was other code too. */
static struct cell model_find(const struct model *model, uint64_t earliest, uint64_t latest,
                              uint64_t address, bool *is_ambiguous)
{
    struct cell found = {0};
    *is_ambiguous = false;
    for (uint64_t time = earliest; time <= latest; time++) {
        struct cell cell = model->cells[time][address];
        if (!cell.image)
            continue;
        *is_ambiguous |= found.image && (found.image != cell.image || found.offset != cell.offset);
        found = cell;
    }
    return found;
}

static void check_view(const struct model *model, const struct maps *maps, uint64_t earliest,
                       uint64_t latest)
{
    struct map_view view = maps_view(maps, earliest, latest);
    for (uint64_t address = 0; address < ADDRESSES; address++) {
        struct map_match match = map_view_find(&view, address);
        assert_in_range(address, match.start, match.end - 1);
        // What it says must hold for every address that it claims.
        for (uint64_t at = match.start; at < match.end; at++) {
            bool is_ambiguous;
            struct cell cell = model_find(model, earliest, latest, at, &is_ambiguous);
            assert_int_equal(match.is_ambiguous, is_ambiguous);
            assert_int_equal(match.map != NULL, cell.image != NULL);
            if (match.map && !is_ambiguous) {
                assert_ptr_equal(match.map->image, cell.image);
                assert_int_equal(map_offset_of(match.map, at), cell.offset);
            }
        }
    }
}

static void views_agree_with_the_model(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct model model = {.random = seed};
        struct maps maps = {0};
        struct arena storage = {0};
        make_history(&model, &maps, &storage);
        for (uint64_t earliest = 0; earliest < TIMES; earliest++) {
            check_view(&model, &maps, earliest, earliest);
            check_view(&model, &maps, earliest, min_u64(earliest + pick(&model, 6), TIMES - 1));
        }
        maps_free(&maps);
        arena_free(&storage);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(views_agree_with_the_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
