// Assembles lines with GNU as, and expects them back from a listing of code that never ran.
#include "analysis/code/annotation.h"
#include "tests/annotate/fixture.h"
#include "tests/support/files.h"
#include "tests/support/shell.h"
#include "tests/support/testing.h"

/** The code is linked at 0x1000. */
struct line {
    const char *source;
    const char *text; // NULL: the same
};

struct dialect {
    const char *tools; // the prefix of their names
    const char *directives;
};

static const struct dialect a64 = {"aarch64-linux-gnu", ".arch armv8.8-a+sve"};
static const struct dialect a32 = {"arm-linux-gnueabihf", ".arch armv8-a; .syntax unified; .arm"};
static const struct dialect t32 = {"arm-linux-gnueabihf", ".arch armv8-a; .syntax unified; .thumb"};

static void assemble(const char *folder, const struct dialect *dialect, const struct line *lines,
                     size_t count)
{
    char *path = format_text("%s/code.s", folder);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s\n.type first, %%function\nfirst:\n", dialect->directives);
    for (size_t i = 0; i < count; i++)
        fprintf(file, "%s\n", lines[i].source);
    fprintf(file, ".size first, . - first\n.type second, %%function\nsecond: nop\n");
    assert_int_equal(fclose(file), 0);
    char *script =
        format_text("%s-as code.s -o code.o; %s-ld -e 0x1000 -Ttext=0x1000 code.o -o app",
                    dialect->tools, dialect->tools);
    shell_run(folder, script);
    free(script);
    free(path);
}

static void assert_listed(const char *folder, const struct dialect *dialect,
                          const struct line *lines, size_t count)
{
    assemble(folder, dialect, lines, count);
    struct image_set set;
    struct image *image = fixture_image(&set, folder);
    struct counts counts = {0};
    struct annotator *annotator = NULL;
    struct annotation listing = {0};
    assert_no_error(annotator_new(&counts, &annotator));
    assert_no_error(
        annotate_symbol(annotator, image, symbol_table_at(image_symbols(image), 0), &listing));
    assert_int_equal(listing.instructions.count, count);
    for (size_t i = 0; i < count; i++)
        assert_string_equal(listing.instructions.items[i].text,
                            lines[i].text ? lines[i].text : lines[i].source);
    annotation_free(&listing);
    annotator_free(annotator);
    image_set_free(&set);
}

static void newer_hints_and_branches_have_their_names(void **state)
{
    static const char *const names[] = {
        "paciasp",   "pacibsp",    "autiasp",     "autibsp",     "paciaz",         "pacibz",
        "autiaz",    "autibz",     "pacia1716",   "pacib1716",   "autia1716",      "autib1716",
        "xpaclri",   "bti",        "bti c",       "bti j",       "bti jc",         "esb",
        "psb csync", "tsb csync",  "csdb",        "sb",          "ssbb",           "pssbb",
        "retaa",     "retab",      "eretaa",      "eretab",      "braaz x1",       "brabz x30",
        "blraaz x2", "blrabz xzr", "braa x3, x4", "brab x5, sp", "blraa x16, x17", "blrab x0, x1",
    };
    struct line lines[ARRAY_SIZE(names)];
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        lines[i] = (struct line){names[i], NULL};
    assert_listed(*state, &a64, lines, ARRAY_SIZE(lines));
}

static void a64_targets_are_named_and_the_unknown_is_a_number(void **state)
{
    static const struct line lines[] = {
        {"add x0, x1, x2", NULL},
        {"bl second", "bl 0x1024 <second>"},
        {"tbz w1, #3, first + 4", "tbz w1, #3, 0x1004 <first+0x4>"},
        {"bc.ne first", "bc.ne 0x1000 <first>"},
        {"mrs x0, tpidr_el0", NULL},
        {".inst 0xd5031040", NULL}, // beside WFET and WFIT, which capstone 4 takes for an MSR
        {".inst 0xd5032fff", NULL}, // a hint that has no name
        {".inst 0x02000000", NULL},
        {".word 0xd503201f", NULL}, // data, though it has the bits of a NOP
    };
    assert_listed(*state, &a64, lines, ARRAY_SIZE(lines));
}

static void a32_is_told_from_its_data(void **state)
{
    static const struct line lines[] = {
        {"push {r4, lr}", NULL},    {"blne second", "blne 0x1014 <second>"},
        {"addeq r0, r1, r2", NULL}, {"bx lr", NULL},
        {".word 0x12345678", NULL},
    };
    assert_listed(*state, &a32, lines, ARRAY_SIZE(lines));
}

static void t32_has_both_widths_and_it_blocks(void **state)
{
    static const struct line lines[] = {
        {"cbz r0, 1f", "cbz r0, 0x1010 <first+0x10>"},
        {"ite eq", NULL},
        {"addeq r0, r1, r2", NULL},
        {"ldrne.w r8, [r1]", NULL},
        {"adds r0, r1, r2", NULL},
        {"bl second", "bl 0x1016 <second>"},
        {"1: bx lr", "bx lr"},
        {".short 0xf000", NULL},
        {"nop", NULL},
    };
    assert_listed(*state, &t32, lines, ARRAY_SIZE(lines));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(newer_hints_and_branches_have_their_names),
        IN_SCRATCH(a64_targets_are_named_and_the_unknown_is_a_number),
        IN_SCRATCH(a32_is_told_from_its_data),
        IN_SCRATCH(t32_has_both_widths_and_it_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
