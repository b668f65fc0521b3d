// `merge`, the commands that read its result, and scripts/fleet.
#include "tests/fleet/workshop.h"
#include "tests/support/story.h"

#include <stdlib.h>

#define DEMO "-i \"$SOURCE/test-data/demo/perf.data\" --symfs \"$SOURCE/test-data/demo/symfs\""
#define FLEET "\"$SOURCE/scripts/fleet\" parallel"

static int set_up(void **state)
{
    *state = scratch_new();
    make_two_captures(*state);
    return 0;
}

static void any_order_or_grouping_gives_the_same_bytes(void **state)
{
    expect_success(*state, "etmscope export " DEMO " --format counts -o c.counts -j 1\n"
                           "etmscope export " DEMO " --format counts -o - -j 3 | cmp - c.counts\n"
                           "etmscope merge -o - c.counts | cmp - c.counts\n"
                           "etmscope merge -o all a.counts b.counts c.counts\n"
                           "for order in 'a b c' 'a c b' 'b a c' 'b c a' 'c a b' 'c b a'; do\n"
                           "    set -- $order\n"
                           "    etmscope merge -o - $1.counts $2.counts $3.counts | cmp - all\n"
                           "    etmscope merge -o sum $1.counts $2.counts\n"
                           "    etmscope merge -o - $3.counts - <sum | cmp - all\n"
                           "    etmscope merge -o sum sum $3.counts; cmp sum all\n"
                           "done");
}

/** Counts the capture of @text, as NAME/counts. */
static void count_story(const char *folder, const char *name, const char *text)
{
    char *place = format_text("%s/%s", folder, name);
    char *script = format_text("mkdir %s", name);
    expect_success(folder, script);
    trace_case_free(story_build_other(place, text, 0));
    expect_success(place, "etmscope export --symdir symfs --format counts -o counts");
    free(script);
    free(place);
}

// Each of the two runs has 5 instructions, 3 taken branches and an overflow.
static void info_lists_what_was_added(void **state)
{
    count_story(*state, "one",
                "code app at 0x1000   main: nop; bl leaf   back: b main   leaf: add; ret\n"
                "thread tid=7 maps=app\n"
                "piece start(main, tid=7) atom(EE) addr(back) atom(E) overflow\n");
    expect_success(*state, "cp one/counts twin; etmscope merge -o all one/counts twin");
    static const char *const rows[][2] = {
        {"text", " Captures 2 "},
        {"text", " Instructions 10 Taken branches 6 "},
        {"text", " Captures Build ID Object 10 2 "},
        {"text", " Lost: 2 gaps 2 overflow "},
        {"json", "\"captures\": 2, \"filtered_captures\": 0,"},
        {"json", "\"instructions\": 10, \"branches\": 6,"},
        {"json", "\"instructions\": 10, \"captures\": 2,"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        char *script = format_text("etmscope info -i all --symdir one/symfs --format %s >said\n"
                                   "tr -s ' \\n' ' ' <said >&2",
                                   rows[i][0]);
        expect_message(*state, script, 0, rows[i][1]);
        free(script);
    }
}

static void one_build_adds_up_wherever_it_lay(void **state)
{
    count_story(*state, "one",
                "code lib.so at 0x70000 shared   f: nop; b f\n"
                "thread tid=7 maps=lib.so\n"
                "piece start(f, tid=7) atom(EE)\n");
    count_story(*state, "two",
                "code lib.so at 0x70000 shared path=/opt/moved.so   f: nop; b f\n"
                "thread tid=9 comm=other\n"
                "map lib.so address=0x500000\n"
                "piece start(0x500000, tid=9) atom(EEE)\n");
    expect_output(*state,
                  "etmscope merge -o all one/counts two/counts\n"
                  "etmscope report -i all --symfs one/symfs --sort sym --format csv\n"
                  "etmscope export -i all --symfs one/symfs --format bolt -o -",
                  0,
                  "sym,instructions,branches,cycles,entries\nf,10,5,0,5\n"
                  "F 11000 11004 5\nB 11004 11000 5 0\n");
}

static void two_builds_at_one_path_stay_apart(void **state)
{
    count_story(*state, "old",
                "code app at 0x1000   before: nop; b before\n"
                "thread tid=7 maps=app\npiece start(before, tid=7) atom(EE)\n");
    count_story(*state, "new",
                "code new at 0x1000 path=/app   after: add; add; b after\n"
                "thread tid=7 maps=new\npiece start(after, tid=7) atom(E)\n");
    expect_output(*state,
                  "etmscope merge -o all old/counts new/counts\n"
                  "etmscope report -i all --symdir . --sort dso,sym --format csv\n"
                  "etmscope report -i all --symfs old/symfs --sort dso,sym --format csv",
                  0,
                  "dso,sym,instructions,branches,cycles,entries\n"
                  "/app,before,4,2,0,2\n/app,after,3,1,0,1\n"
                  "dso,sym,instructions,branches,cycles,entries\n"
                  "/app,before,4,2,0,2\n/app,[unknown],3,1,0,0\n");
    expect_message(*state, "etmscope export -i all --symdir . --format llvm -o profile", 2,
                   "2 binaries ran; choose one with --binary");
}

static void cgroups_add_up_by_path(void **state)
{
    char *path = source_path("test-data/cases/cgroups-over-time.trace");
    AUTO(trace_case_free) struct trace_case *built = NULL;
    assert_no_error(trace_case_build(path, 0, *state, &built));
    free(path);
    expect_output(*state,
                  "etmscope export --symfs symfs --format counts -o one\n"
                  "etmscope merge -o all one one\n"
                  "etmscope report -i all --sort cgroup --cgroup /a --format csv",
                  0, "cgroup,instructions,branches,cycles\n/a,48,24,0\n/a/b,28,14,0\n");
    expect_message(*state, "etmscope report -i all --symfs symfs --cgroup /a/c", 1,
                   "nothing passes the filters");
}

static void a_bad_file_stops_the_merge(void **state)
{
    expect_message(*state, "cp a.counts sum; etmscope merge -o sum b.counts a/perf.data", 2,
                   "a/perf.data is not a counts file");
    expect_success(*state, "cmp sum a.counts");
}

static void skip_bad_names_what_it_skips(void **state)
{
    expect_output(*state,
                  "head -c 100 a.counts >cut; : >empty\n"
                  "etmscope merge -q --skip-bad -o sum cut a.counts absent empty b.counts 2>said\n"
                  "etmscope merge -o - a.counts b.counts | cmp - sum; cut -d ' ' -f 2-6 said",
                  0,
                  "warning: skipped: cut is cut\n"
                  "warning: skipped: cannot open absent:\n"
                  "warning: skipped: empty is not\n");
    expect_message(*state, "etmscope merge --skip-bad -o none cut empty", 2,
                   "every file was skipped");
    expect_message(*state, "etmscope merge --skip-bad -o cut cut a.counts", 2,
                   "-o would replace a file that cannot be read");
    expect_success(*state, "[ ! -e none ]; head -c 100 a.counts | cmp - cut");
}

static void a_capture_with_no_instruction_still_counts_its_loss(void **state)
{
    expect_output(*state, "etmscope export -i a/perf.data --format counts -o none", 1, "");
    expect_message(*state, "etmscope merge -o all none b.counts", 0,
                   "2 captures, 18 instructions, ");
    expect_message(*state, "etmscope report -i all $CODE", 0,
                   "/app: missing-code when the counts were exported");
}

static void filters_apply_to_counts(void **state)
{
    expect_output(*state,
                  "etmscope report -i a.counts $CODE -S leaf --sort dso --format csv\n"
                  "etmscope export -i a.counts --dsos app --format counts -o part\n"
                  "etmscope export -i a/perf.data $CODE -d app --format counts -o - |"
                  "    cmp - part\n"
                  "etmscope report -i part --sort dso --format csv",
                  0,
                  "dso,instructions,branches,cycles\n/app,4,2,20\n"
                  "dso,instructions,branches,cycles\n/app,11,6,20\n");
    expect_message(*state, "etmscope report -i part", 0, "was filtered when its counts");
}

static void what_counts_cannot_answer_is_refused(void **state)
{
    static const char *const commands[] = {
        "script",
        "dump --ranges",
        "inject -o out",
        "report --children",
        "report --calls main",
        "report --sort tid",
        "report --pid 7",
        "report --time 1,2",
        "annotate --cpu 0 main",
        "export --format folded -o out",
        "export --format perfetto -o out",
    };
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        char *script = format_text("etmscope %s -i a.counts", commands[i]);
        expect_message(*state, script, 2, "needs a capture, and a.counts is a counts file");
        free(script);
    }
    expect_message(*state, "cat a.counts | etmscope report -i -", 2, "is a counts file");
    expect_message(*state, "etmscope export -i a.counts $CODE --format lcov -o out", 1,
                   "code in /ext4.ko is left out");
}

static void the_script_sends_captures_through_gnu_parallel(void **state)
{
    expect_message(
        *state,
        "cp b/perf.data \"it's {} \\$(a capture)\"; mkdir 'the sums'; cp -R a/symfs 'r t'\n"
        "printf '%s\\n' a/perf.data '' it* a/perf.data >list\n" FLEET
        " list 'the sums/all' --symfs 'r t' -k a/symfs/vmlinux\n"
        "etmscope merge -o - a.counts a.counts b.counts | cmp - 'the sums/all'\n"
        "[ \"$(ls 'the sums')\" = all ]",
        0, "holds 3 of 3 captures");
}

static void the_script_names_captures_that_fail(void **state)
{
    expect_message(*state, "printf '%s\\n' absent b/perf.data | " FLEET " - all $CODE", 1,
                   "fleet: not counted: absent\nfleet: all holds 1 of 2");
    expect_message(*state, "echo absent | " FLEET " - all", 2, "no capture was counted");
    expect_success(*state, "cmp all b.counts");
}

#define WITH_CAPTURES(test) cmocka_unit_test_setup_teardown(test, set_up, scratch_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CAPTURES(any_order_or_grouping_gives_the_same_bytes),
        IN_SCRATCH(info_lists_what_was_added),
        IN_SCRATCH(one_build_adds_up_wherever_it_lay),
        IN_SCRATCH(two_builds_at_one_path_stay_apart),
        IN_SCRATCH(cgroups_add_up_by_path),
        WITH_CAPTURES(a_bad_file_stops_the_merge),
        WITH_CAPTURES(skip_bad_names_what_it_skips),
        WITH_CAPTURES(a_capture_with_no_instruction_still_counts_its_loss),
        WITH_CAPTURES(filters_apply_to_counts),
        WITH_CAPTURES(what_counts_cannot_answer_is_refused),
        WITH_CAPTURES(the_script_sends_captures_through_gnu_parallel),
        WITH_CAPTURES(the_script_names_captures_that_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
