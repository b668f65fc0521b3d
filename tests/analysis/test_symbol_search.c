// Which functions a name finds when one of them is an IFUNC.
#include "analysis/symbol_search.h"
#include "tests/support/testing.h"

static bool misses_implementations(const char *other_name, bool is_in_same_image)
{
    struct image images[2] = {0};
    struct symbol chooser = {.linkage_name = "sum", .name = "sum", .is_ifunc = true};
    struct symbol other = {.linkage_name = other_name, .name = other_name};
    struct symbol_search search = {.name = "sum"};
    assert_no_error(symbol_search_try(&search, (struct symbol_match){&images[0], &chooser}));
    assert_no_error(
        symbol_search_try(&search, (struct symbol_match){&images[!is_in_same_image], &other}));
    bool misses = symbol_search_misses_implementations(&search);
    symbol_search_free(&search);
    return misses;
}

static void only_a_compilers_versions_are_found_by_the_name(void **state)
{
    (void)state;
    assert_false(misses_implementations("sum.default", true));
    assert_true(misses_implementations("sum.default", false));
    assert_true(misses_implementations("__sum_simd", true));
    assert_true(misses_implementations("sum", false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_compilers_versions_are_found_by_the_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
