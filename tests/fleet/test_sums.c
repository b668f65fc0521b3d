// What is read from merged counts is the sum of what is read from the captures. awk does the
// adding.
#include "test-data/generator/trace_case.h"
#include "tests/fleet/workshop.h"
#include "tests/support/shell.h"

#include <glob.h>

// Three runs of one program. With more than five arguments it calls never_called().
static const char record_three_runs[] =
    "mkdir -p symfs/src; cp \"$SOURCE/test-data/coverage/classify.c\" symfs/src\n"
    "(cd symfs/src; aarch64-linux-gnu-gcc -O2 -gdwarf-4 -static -Wl,--build-id "
    "    -fdebug-prefix-map=\"$PWD\"=/src -o ../app classify.c)\n"
    "record() {\n"
    "    run=$1; shift; mkdir logs$run\n"
    "    qemu-aarch64 -cpu neoverse-n1 -singlestep -D logs$run/%d "
    "        -d 'nochain,exec,tid,trace:guest_user_syscall*' symfs/app \"$@\" &\n"
    "    pid=$!; wait $pid\n"
    "    etmscope-simulate symfs /app logs$run $pid $run.data $run.json\n"
    "    etmscope export -i $run.data --symfs symfs --format counts -o $run.counts\n"
    "}\n"
    "record 1; record 2 a b c d e; record 3 a b c d 'a longer word' f\n"
    "etmscope merge -o all 1.counts 2.counts 3.counts";

static bool has_runs;

static int record_runs(void **state)
{
    *state = scratch_new();
    has_runs = qemu_logs_system_calls();
    if (has_runs)
        expect_success(*state, record_three_runs);
    return 0;
}

static void need_runs(void)
{
    if (!has_runs)
        skip();
}

/** @reader prints lines of "KEY COUNT" for the input $1, and @known must be among those of `all`.
 */
static void assert_adds_up(const char *folder, const char *reader, const char *known)
{
    char *script = format_text(
        "read_counts() { %s\n}\n"
        "add() { awk '{ n = $NF; $NF = \"\"; sum[$0] += n }"
        "             END { for (key in sum) print key sum[key] }' \"$@\" | sort; }\n"
        "for input in 1.data 2.data 3.data all; do read_counts $input >$input.read; done\n"
        "if cmp -s 1.data.read 2.data.read; then echo 'the runs do not differ'; exit 1; fi\n"
        "add ?.data.read >expected; add all.read >found; diff expected found\n"
        "cat found >&2",
        reader);
    expect_message(folder, script, 0, known);
    free(script);
}

static void assert_report_adds_up(const char *folder, const char *keys, const char *known)
{
    char *reader = format_text(
        "etmscope report -i $1 --symfs symfs --sort %s --format csv >csv\n"
        "awk -F, 'NR == 1 { split($0, names); next }"
        "  { key = \"\"; for (i = 1; names[i] != \"instructions\"; i++) key = key $i \" \";"
        "    for (; i <= NF; i++) print key names[i], $i }' csv",
        keys);
    assert_adds_up(folder, reader, known);
    free(reader);
}

// Each run calls classify() 15 times, and two of them call never_called().
static void reports_add_up(void **state)
{
    need_runs();
    assert_report_adds_up(*state, "comm,dso,sym", "\napp /app classify entries 45\n");
    assert_report_adds_up(*state, "sym,srcline", "\nnever_called classify.c:22 instructions ");
    assert_report_adds_up(*state, "dso", "/app cycles 0\n");
}

/** A line's depth of indentation says into which of the lines above it was inlined. */
static void profiles_add_up_through_llvm_profgen(void **state)
{
    need_runs();
    assert_adds_up(*state,
                   "etmscope export -i $1 --symfs symfs --format llvm -o profile\n"
                   "llvm-profgen-19 --unsymbolized-profile=profile --use-offset=false "
                   "    --binary=symfs/app --format=text --output=prof >&2\n"
                   "awk '/^[^ ]/ { split($0, part, \":\"); path[0] = part[1];"
                   "               print part[1], \"total\", part[2];"
                   "               print part[1], \"entries\", part[3]; next }"
                   "  { depth = match($0, /[^ ]/) - 1; place = path[depth - 1] \" \" $1;"
                   "    for (i = 2; i <= NF; i++) { sub(/:/, \" \", $i); print place, $i }"
                   "    split($2, part, \" \"); path[depth] = place \" \" part[1] }' prof",
                   "\nclassify entries 45\n");
}

static void bolt_profiles_add_up(void **state)
{
    need_runs();
    assert_adds_up(*state,
                   "etmscope export -i $1 --symfs symfs --format bolt -o profile\n"
                   "awk '{ print $1, $2, $3, $4 }' profile",
                   " 45\n");
}

static void coverage_adds_up(void **state)
{
    need_runs();
    assert_adds_up(*state,
                   "etmscope export -i $1 --symfs symfs --format lcov -o info\n"
                   "sed -n 's/^\\(DA:[0-9]*\\),/\\1 /p; s/^FNDA:\\(.*\\),\\(.*\\)/\\2 \\1/p;"
                   "        s/^\\(BRDA:.*\\),/\\1 /p' info",
                   "\nnever_called 2\n");
}

static void annotations_add_up(void **state)
{
    need_runs();
    assert_adds_up(*state,
                   "etmscope annotate -i $1 --symfs symfs --format json main >json\n"
                   "awk -F'[\":, ]+' '$2 == \"address\" { at = $3 }"
                   "  at && $2 ~ /^(executions|taken|not_taken)$/ { print at, $2, $3 }' json",
                   " executions 45\n");
}

/** The cases hold every kind of code: JITs, modules, guests, T32, moved kernels and more. */
static void every_case_reports_the_same_through_counts(void **state)
{
    char *pattern = source_path("test-data/cases/*.trace");
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        char *folder = scratch_new();
        AUTO(trace_case_free) struct trace_case *built = NULL;
        assert_no_error(trace_case_build(files.gl_pathv[i], 0, folder, &built));
        char *script = format_text(
            "# %s\n"
            "set -- --symfs symfs %s\n"
            "report() { etmscope report --sort comm,dso,sym --format csv \"$@\" || echo $?; }\n"
            "etmscope export \"$@\" --format counts -o counts || : # the reports then fail alike\n"
            "report \"$@\" >expected; report \"$@\" -i counts | diff expected -",
            files.gl_pathv[i], built->vmlinux_path ? "$(find symfs/vmlinux -printf '-k %p')" : "");
        expect_success(folder, script);
        free(script);
        scratch_remove(folder);
    }
    globfree(&files);
    free(pattern);
    (void)state;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_add_up),
        cmocka_unit_test(profiles_add_up_through_llvm_profgen),
        cmocka_unit_test(bolt_profiles_add_up),
        cmocka_unit_test(coverage_adds_up),
        cmocka_unit_test(annotations_add_up),
        cmocka_unit_test(every_case_reports_the_same_through_counts),
    };
    return cmocka_run_group_tests(tests, record_runs, scratch_teardown);
}
