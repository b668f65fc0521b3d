#include "tests/fleet/workshop.h"

#include "test-data/generator/trace_case.h"
#include "tests/support/program.h"

#include <sys/stat.h>

// With a HOME of its own, neither ~/.debug nor ~/.parallel is the user's.
static const char preamble[] =
    "cd \"$1\"; export HOME=\"$1\" PATH=\"${2%/*}:$PATH\" LC_ALL=C; SOURCE=$3\n"
    "CODE='--symfs a/symfs -k a/symfs/vmlinux'; eval \"$4\"";

static struct program_result run_script(const char *folder, const char *script, int status)
{
    char *source = source_path(".");
    struct program_result result =
        RUN_COMMAND("sh", "-ec", preamble, "sh", folder, program_path(), source, script);
    free(source);
    if (result.status != status)
        fail_test("%s\nThe exit status is %d, not %d:\n%s%s", script, result.status, status,
                  result.output, result.errors);
    return result;
}

void expect_output(const char *folder, const char *script, int status, const char *output)
{
    struct program_result result = run_script(folder, script, status);
    if (output)
        assert_string_equal(result.output, output);
    program_result_free(&result);
}

void expect_message(const char *folder, const char *script, int status, const char *part)
{
    struct program_result result = run_script(folder, script, status);
    assert_contains(result.errors, part);
    program_result_free(&result);
}

void expect_success(const char *folder, const char *script)
{
    expect_output(folder, script, 0, NULL);
}

void make_two_captures(const char *folder)
{
    char *path = source_path("test-data/counts/version-1.trace");
    for (int variant = 0; variant < 2; variant++) {
        char *place = format_text("%s/%c", folder, 'a' + variant);
        assert_int_equal(mkdir(place, S_IRWXU), 0);
        AUTO(trace_case_free) struct trace_case *built = NULL;
        assert_no_error(trace_case_build(path, (size_t)variant, place, &built));
        free(place);
    }
    free(path);
    expect_success(folder, "etmscope export -i a/perf.data $CODE --format counts -o a.counts\n"
                           "etmscope export -i b/perf.data $CODE --format counts -o b.counts");
}
