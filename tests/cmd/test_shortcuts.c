// --cpu, --tid and --time leave trace undecoded, and still give just what awk picks from the whole.
#include "test-data/generator/shapes.h"
#include "tests/support/files.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <string.h>

// $1 is the program, $2 the capture's folder, $3 the samples, $4 the filter and $5 the same in awk.
// FROM and TO stand for times three quarters and seven eighths of the way through.
static const char script[] =
    "set -e; cd \"$2\"; run() { \"$1\" \"$2\" --symfs symfs $3; }\n"
    "fields=\"--ns -F tid,cpu,time,ip,addr,flags --itrace=$3\"\n"
    "run \"$1\" script \"$fields\" >all\n"
    "time_at() { awk -v n=$(($(wc -l <all) * $1 / 8)) 'NR == n { sub(/:/, \"\", $3); print $3 }' "
    "all; }\n"
    "from=$(time_at 6); to=$(time_at 7)\n"
    "filter=$(echo \"$4\" | sed \"s/FROM/$from/; s/TO/$to/\")\n"
    "awk -v from=\"$from\" -v to=\"$to\" \"$5\" all >wanted\n"
    "test -s wanted\n"
    "run \"$1\" script \"$fields $filter\" | diff - wanted >&2\n"
    "run \"$1\" report \"$filter\" | head -n 1\n";

static const char in_time[] = "$3 + 0 >= from && $3 + 0 <= to";

static void assert_shortcut(const char *folder, const char *samples, const char *filter,
                            const char *in_awk)
{
    struct program_result result =
        RUN_COMMAND("sh", "-c", script, "sh", program_path(), folder, samples, filter, in_awk);
    assert_string_equal(result.errors, "");
    assert_int_equal(result.status, 0);
    // A report that has decoded everything says how much that was.
    assert_non_null(strstr(result.output, "(filtered)"));
    program_result_free(&result);
}

static void write_shape(const struct shape *shape, uint64_t bytes, const char *folder)
{
    shape_truth truth = {0};
    assert_no_error(shape_write(shape, bytes, 7, folder, &truth));
    VEC_FREE(&truth);
}

static void many_pieces_on_several_cpus(void **state)
{
    static const struct shape shape = {"", "", 3, 1, 24, 4, 0, 2 * KIB, KIB, 9, false};
    write_shape(&shape, 60 * KIB, *state);
    assert_shortcut(*state, "b", "--cpu 1", "$2 == \"[001]\"");
    assert_shortcut(*state, "i70i", "--cpu 1", "$2 == \"[001]\"");
    assert_shortcut(*state, "b", "--tid 1005", "$1 == 1005");
    assert_shortcut(*state, "i70i", "--tid 1005", "$1 == 1005");
    assert_shortcut(*state, "b", "--time FROM,TO", in_time);
}

static void one_long_stream(void **state)
{
    write_shape(shape_find("long"), 200 * KIB, *state);
    assert_shortcut(*state, "c", "--time FROM,TO", in_time);
    assert_shortcut(*state, "i700i", "--time FROM,TO", in_time);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(many_pieces_on_several_cpus),
        IN_SCRATCH(one_long_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
