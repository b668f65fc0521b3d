#include "tests/support/story.h"

#include "tests/support/files.h"
#include "tests/support/testing.h"

static const char story[] = "capture time=exact\n"
                            "capture time=exact pipe\n"
                            "code app at 0x1000   one: nop; b one   two: add; b two\n"
                            "thread tid=7 maps=app\n"
                            "sys-enter nr=1 at=50\n"
                            "piece cpu=0 at=150 start(one, tid=7) atom(E) ts(100)\n"
                            "round\n"
                            "sys-enter nr=2 at=170\n"
                            "piece cpu=1 at=250 start(two, tid=7) atom(E) ts(200)\n"
                            "round\n"
                            "sys-enter nr=3 at=300\n";

struct trace_case *story_build_other(const char *folder, const char *text, size_t variant)
{
    char *path = format_text("%s/story.trace", folder);
    write_whole_file(path, text, strlen(text));
    struct trace_case *built = NULL;
    assert_no_error(trace_case_build(path, variant, folder, &built));
    free(path);
    return built;
}

struct trace_case *story_build(const char *folder, enum story_variant variant)
{
    return story_build_other(folder, story, variant);
}

void story_assert_told(struct program_result result, const char *warning)
{
    if (warning)
        assert_contains(result.errors, warning);
    else
        assert_string_equal(result.errors, "");
    assert_int_equal(result.status, 0);

    static const char *const lines[] = {"NR 1 (", "1004 one", "NR 2 (", "100c two", "NR 3 ("};
    char *rest = result.output;
    for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
        const char *line = strsep(&rest, "\n");
        if (!rest)
            fail_test("the output ends before \"%s\"", lines[i]);
        assert_contains(line, " app ");
        assert_contains(line, lines[i]);
    }
    assert_string_equal(rest, "");
    program_result_free(&result);
}

void assert_refused(struct program_result result, const char *part)
{
    assert_contains(result.errors, part);
    assert_int_equal(result.status, 2);
    program_result_free(&result);
}
