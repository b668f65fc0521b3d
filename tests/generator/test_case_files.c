// A mistake in a case file must fail its test, and not quietly test something else.
#include "test-data/generator/a64_assembler.h"
#include "test-data/generator/trace_case.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

static void mistakes_are_refused_with_their_line(void **state)
{
    static const struct {
        const char *last_lines;
        const char *message;
    } mistakes[] = {
        {"peice start(main)", ":3: \"peice\" is not a statement"},
        {"piece start(main)\n  atmo(E)", ":4: \"atmo\" is not a packet"},
        {"piece start(mian)", ":3: there is no label \"mian\""},
        {"piece start(main, pid=7)", ":3: \"pid\" means nothing here"},
        {"piece atom(ET)", ":3: atoms are"},
        {"piece atom(E", ":3: a ( has no )"},
        {"piece atom(E)*many", ":3: \"many\" is not a number"},
        {"capture time=precise", ":3: time cannot be \"precise\""},
        {"# a comment\nexit tdi=7", ":4: \"tdi\" means nothing here"},
        {"map lib", ":3: there is no code called \"lib\""},
        {"code lib at 0x2000 main: ret", ":3: the label \"main\" is defined twice"},
        {"code lib at 0x200000 cbz main", ":3: cbz cannot reach its target"},
    };
    char *path = format_text("%s/mistake.trace", (char *)*state);
    for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++) {
        char *text = format_text("code app at 0x1000 main: ret\nthread tid=7 maps=app\n%s\n",
                                 mistakes[i].last_lines);
        write_whole_file(path, text, strlen(text));
        struct trace_case *built = NULL;
        assert_error(trace_case_build(path, 0, *state, &built), ERROR_FORMAT, mistakes[i].message);
        free(text);
    }
    free(path);
}

static void branches_are_encoded_as_by_binutils(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        int32_t offset;
        uint32_t opcode;
    } branches[] = {
        {"b", -8, 0x17fffffe},   {"bl", 0x1000, 0x94000400}, {"b.ne", -4, 0x54ffffe1},
        {"cbz", 12, 0xb4000060}, {"tbnz", -16, 0x3707ff80},
    };
    for (size_t i = 0; i < ARRAY_SIZE(branches); i++) {
        uint32_t opcode;
        assert_true(a64_encode(a64_find(branches[i].name), branches[i].offset, &opcode));
        assert_int_equal(opcode, branches[i].opcode);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(mistakes_are_refused_with_their_line),
        cmocka_unit_test(branches_are_encoded_as_by_binutils),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
