// `etmscope archive`, and giving what it wrote to -i.
#include "machine/elf_file.h"
#include "tests/support/files.h"
#include "tests/support/libraries.h"
#include "tests/support/shell.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#include <sys/stat.h>
#include <unistd.h>

static const char kernel_case[] = "capture kernel\n"
                                  "capture kernel pipe\n"
                                  "code vmlinux at 0xffff80000aa10000 kernel slide=0x2a00000\n"
                                  "     schedule: nop; cbz schedule\n"
                                  "thread tid=7 comm=kworker\n"
                                  "piece start(schedule, el1, tid=7) atom(N)\n";

/** Each test runs in a scratch folder. */
static int setup(void **state)
{
    return scratch_setup(state) || chdir(*state);
}

static int teardown(void **state)
{
    return chdir("/") || scratch_teardown(state);
}

static void assert_done(struct program_result result, const char *message)
{
    assert_contains(result.errors, message);
    assert_int_equal(result.status, 0);
    program_result_free(&result);
}

static void assert_holds(const char *tar_path, const char *text)
{
    size_t size;
    char *tar = read_whole_file(tar_path, &size);
    assert_non_null(memmem(tar, size, text, strlen(text)));
    free(tar);
}

static void remove_originals(void)
{
    scratch_remove(format_text("symfs"));
    scratch_remove(format_text("perf.data"));
}

static void an_archive_needs_no_other_option(void **state)
{
    need_libarchive();
    static const char *const names[] = {"run", "run.tar", "run.tgz", "run.tar.bz2", "run.tar.xz"};
    trace_case_free(story_build(*state, STORY_FILE));
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        assert_done(RUN_ETMSCOPE("archive", "--symfs", "symfs", "-o", names[i]), "and 1 binary");
    remove_originals();
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", names[i]), NULL);

    assert_done(RUN_ETMSCOPE("archive", "-i", "run", "-o", "again"), "perf.data and 1 binary");
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", "again", "--buildid-dir", "."), NULL);
}

static void a_pipe_with_no_build_ids_is_archived(void **state)
{
    need_libarchive();
    trace_case_free(story_build(*state, STORY_PIPE));
    assert_done(program_run((const char *const[]){"archive", "-i", "-", "--symfs", "symfs", "-o",
                                                  "run", NULL},
                            "perf.data"),
                "standard input and 1 binary");
    remove_originals();
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", "run"), NULL);
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", "run", "--symfs", "."), NULL);
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", "run", "--buildid-dir", "."), NULL);
}

static void a_directory_is_archived_with_all_its_files(void **state)
{
    need_libarchive();
    trace_case_free(story_build(*state, STORY_FILE));
    assert_false(rename("perf.data", "data") || mkdir("perf.data", 0700) ||
                 rename("data", "perf.data/data") || mkdir("perf.data/kcore_dir", 0700));
    write_whole_file("perf.data/data.0", "cut", 3);
    static const char modules[] = "its_module 4096 0 - Live 0xffff800001000000\n";
    write_whole_file("perf.data/kcore_dir/modules", modules, strlen(modules));
    assert_done(RUN_ETMSCOPE("archive", "--symfs", "symfs", "-o", "run.tar"), "and 1 binary");
    remove_originals();
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", "run.tar"), "data.0 is cut off");
    assert_holds("run.tar", modules);
}

static void the_kernel_is_archived(void **state)
{
    need_libarchive();
    for (size_t variant = 0; variant < 2; variant++) {
        AUTO(trace_case_free)
        struct trace_case *built = story_build_other(*state, kernel_case, variant);
        assert_done(RUN_ETMSCOPE("archive", "-k", built->vmlinux_path, "-o", "run"), "1 binary");
        remove_originals();
        struct program_result result =
            RUN_ETMSCOPE("script", "--itrace=i2i", "-F", "ip,sym", "-i", "run");
        assert_contains(result.output, "ffff80000aa10004 schedule\n");
        program_result_free(&result);
    }
}

/** Makes the cache `cache`, and gives the path of @leaf in it for the ELF file @binary. */
static char *path_in_cache(const char *binary, const char *leaf)
{
    AUTO(elf_file_free) struct elf_file *file = NULL;
    assert_no_error(elf_file_open(binary, &file));
    char id[BUILD_ID_TEXT_SIZE];
    build_id_format(&file->build_id, id);
    char *path = format_text("cache/.build-id/%.2s/%s/%s", id, id + 2, leaf);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        assert_int_equal(mkdir(path, 0700), 0);
    }
    return path;
}

static void move_symbols(const char *binary, const char *debug_file)
{
    size_t size;
    char *bytes = read_whole_file(binary, &size);
    write_whole_file(debug_file, bytes, size);
    const Elf64_Ehdr *header = (const void *)bytes;
    for (size_t i = 0; i < header->e_shnum; i++) {
        char *type =
            bytes + header->e_shoff + i * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_type);
        if (*type == SHT_SYMTAB)
            *type = SHT_NULL;
    }
    write_whole_file(binary, bytes, size);
    free(bytes);
}

static void a_debug_file_is_archived(void **state)
{
    need_libarchive();
    trace_case_free(story_build(*state, STORY_FILE));
    char *debug_file = path_in_cache("symfs/app", "debug");
    move_symbols("symfs/app", debug_file);
    free(debug_file);
    assert_done(RUN_ETMSCOPE("archive", "--symfs", "symfs", "--buildid-dir", "cache", "-o", "run"),
                "and 1 binary");
    remove_originals();
    story_assert_told(RUN_ETMSCOPE(STORY_SCRIPT, "-i", "run"), NULL);
}

static void a_cached_kallsyms_names_a_stripped_kernel(void **state)
{
    need_libarchive();
    AUTO(trace_case_free) struct trace_case *built = story_build_other(*state, kernel_case, 0);
    move_symbols(built->vmlinux_path, "unused");
    char *kallsyms = path_in_cache(built->vmlinux_path, "kallsyms");
    static const char text[] = "ffff80000aa10000 T _text\nffff80000aa10004 T listed\n";
    write_whole_file(kallsyms, text, strlen(text));
    free(kallsyms);
    assert_done(RUN_ETMSCOPE("archive", "--symfs", "symfs", "--buildid-dir", "cache", "-o", "run"),
                "and 1 binary");
    remove_originals();
    struct program_result result =
        RUN_ETMSCOPE("script", "--itrace=i2i", "-F", "ip,sym", "-i", "run");
    assert_contains(result.output, "ffff80000aa10004 listed\n");
    program_result_free(&result);
}

static void a_jits_files_are_archived(void **state)
{
    need_libarchive();
    trace_case_free(story_build_other(*state,
                                      "code app at 0x1000 main: blr\n"
                                      "code /anon at 0x70000 shared missing made: ret\n"
                                      "code jit-7.dump at 0x80000 shared missing mark: ret\n"
                                      "thread tid=7 maps=app,/anon,jit-7.dump\n"
                                      "piece start(main, tid=7) atom(E) addr(made) atom(E)\n",
                                      0));
    write_whole_file("perf-7.map", "70000 4 made_at_run_time\n", 25);
    write_whole_file("jit-7.dump", "a damaged dump", 14);
    assert_done(RUN_ETMSCOPE("archive", "--symfs", "symfs", "-o", "run.tar"), "and 1 binary");
    assert_false(unlink("perf-7.map") || unlink("jit-7.dump"));
    assert_done(RUN_ETMSCOPE("archive", "-i", "run.tar", "-o", "again.tar"), "and 1 binary");
    assert_holds("again.tar", "made_at_run_time");
    assert_holds("again.tar", "a damaged dump");
}

static void assert_prints(const char *expected)
{
    struct program_result result =
        RUN_ETMSCOPE("script", "--itrace=i1i", "-F", "ip,sym", "-i", "run");
    assert_string_equal(result.output, expected);
    program_result_free(&result);
}

static void a_jits_code_decodes_from_the_archive(void **state)
{
    need_libarchive();
    trace_case_free(story_build_other(
        *state,
        "code heap at 0x70000 path=//anon missing no-id nop\n"
        "code compiled at 0x70000 missing hot: ret\n"
        "thread tid=7 maps=heap\njit-dump\njit compiled\npiece start(hot, tid=7) atom(E)\n",
        0));
    assert_done(RUN_ETMSCOPE("archive", "--symfs", "symfs", "-o", "run"), "wrote");
    remove_originals();
    assert_int_equal(unlink("jit-7.dump"), 0);
    assert_prints("            70000 hot\n");
}

static void host_and_guest_kernels_are_archived_with_their_lists(void **state)
{
    need_libarchive();
    trace_case_free(
        story_build_other(*state,
                          "capture kernel ids=vmid\n"
                          "code vmlinux at 0xffff800008010000 kernel enter: eret\n"
                          "code guest at 0xffff800008010000 slide=0x10000 idle: b idle\n"
                          "thread tid=7 comm=qemu\n"
                          "piece start(enter, el2, tid=7) atom(E) addr(idle, el1, tid=7) atom(E)\n",
                          0));
    // Only the guest's list tells where its kernel lay, and only the host's has this name.
    shell_run(".", "echo 'ffff800008010000 T _text' >guest.txt;"
                   "(cat guest.txt; echo 'ffff800008010000 T listed') >host.txt");
    assert_done(RUN_ETMSCOPE("archive", "-k", "symfs/vmlinux", "--kallsyms", "host.txt",
                             "--guestvmlinux", "symfs/guest", "--guestkallsyms", "guest.txt", "-o",
                             "run"),
                "2 binaries");
    shell_run(".", "rm -r symfs perf.data host.txt guest.txt");
    assert_prints(" ffff800008010000 listed\n ffff800008010000 idle\n");
}

static void a_debug_link_is_archived_without_a_build_id(void **state)
{
    need_libarchive();
    trace_case_free(story_build_other(*state,
                                      "code app at 0x1000 no-id missing main: b main\n"
                                      "thread tid=7 maps=app\npiece start(main, tid=7) atom(E)\n",
                                      0));
    shell_run(
        ".",
        "t=aarch64-linux-gnu; echo 'main: b main' | $t-as -o app.o; mkdir -p symfs;"
        "$t-ld -z max-page-size=4096 -z separate-code -Ttext=0x1000 -e 0x1000 app.o -o "
        "symfs/app.debug;"
        "$t-objcopy --strip-all --add-gnu-debuglink=symfs/app.debug symfs/app.debug symfs/app");
    assert_done(RUN_ETMSCOPE("archive", "--symfs", "symfs", "-o", "run"), "and 1 binary");
    remove_originals();
    assert_prints("             1000 main\n");
}

static void messages_name_members_and_no_temporary_paths(void **state)
{
    need_libarchive();
    trace_case_free(story_build_other(*state,
                                      "code app at 0x1000 main: blr\n"
                                      "code lib at 0x9000 missing gone: ret\n"
                                      "thread tid=7 maps=app,lib\n"
                                      "piece start(main, tid=7) atom(E) addr(gone) atom(E)\n",
                                      0));
    assert_done(RUN_ETMSCOPE("archive", "--symfs", "symfs", "-o", "run"), "and 1 binary");
    struct program_result result = RUN_ETMSCOPE("info", "-v", "-i", "run");
    assert_contains(result.output, ", run:symfs/lib. ");
    assert_contains(result.errors, "/app is read from run:buildid/.build-id/");
    assert_null(strstr(result.output, "/outer"));
    program_result_free(&result);
    assert_refused(program_run((const char *const[]){"info", "-i", "-", NULL}, "run"),
                   "An archive must be a file");
}

static void only_missing_files_that_ran_are_named(void **state)
{
    need_libarchive();
    trace_case_free(story_build_other(*state,
                                      "code app at 0x1000 main: blr\n"
                                      "code old.so at 0x70000 shared stale used: ret\n"
                                      "code idle.so at 0x80000 shared missing unused: ret\n"
                                      "thread tid=7 maps=app,old.so,idle.so\n"
                                      "piece start(main, tid=7) atom(E) addr(used) atom(E)\n",
                                      0));
    struct program_result result = RUN_ETMSCOPE("archive", "--symfs", "symfs", "-o", "run");
    assert_contains(result.errors, "lacks a file that ran: /old.so");
    assert_null(strstr(result.errors, "idle.so"));
    assert_done(result, "and 1 binary");
}

static void a_failure_leaves_the_old_file(void **state)
{
    need_libarchive();
    write_whole_file("run", "old", 3);
    write_whole_file("perf.data", "not a capture", 13);
    assert_refused(RUN_ETMSCOPE("archive", "-o", "run"), "not a perf.data file");
    char *kept = read_whole_file("run", NULL);
    assert_string_equal(kept, "old");
    free(kept);
    assert_refused(RUN_ETMSCOPE("archive"), "needs -o");
    assert_refused(RUN_ETMSCOPE("archive", "-o", "./perf.data"), "is the capture itself");
    assert_refused(RUN_ETMSCOPE("archive", "-i", ".", "-o", "run"), "is the capture itself");
    assert_refused(RUN_ETMSCOPE("archive", "-o", *state), "is a folder");
}

static void a_later_format_is_refused_by_its_version(void **state)
{
    need_libarchive();
    trace_case_free(story_build(*state, STORY_FILE));
    assert_done(RUN_ETMSCOPE("archive", "--symfs", "symfs", "-o", "run.tar"), "wrote run.tar");
    size_t size;
    char *tar = read_whole_file("run.tar", &size);
    static const char key[] = "\"version\": ";
    char *version = memmem(tar, size, key, strlen(key));
    if (!version)
        fail_test("the manifest has no version");
    version[strlen(key)] = '9';
    write_whole_file("run.tar", tar, size);
    assert_refused(RUN_ETMSCOPE("report", "-i", "run.tar"), "format version 9");
    version[strlen(key)] = '?';
    write_whole_file("run.tar", tar, size);
    assert_refused(RUN_ETMSCOPE("report", "-i", "run.tar"), "manifest is missing or damaged");
    free(tar);
}

static void an_archive_of_version_1_still_opens(void **state)
{
    (void)state;
    need_libarchive();
    static const char *const names[] = {"test-data/archives/version-1.tar.zst",
                                        "test-data/archives/version-1-pipe.tar.zst"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        char *path = source_path(names[i]);
        struct program_result result =
            RUN_ETMSCOPE("script", "--itrace=i1i", "-F", "ip,sym", "-i", path);
        assert_string_equal(result.output, "             1000 main\n"
                                           "            70000 helper\n"
                                           " ffff800008010000 vector\n");
        assert_contains(result.errors, "vmlinux, which may not be what ran");
        assert_string_equal(strchr(result.errors, '\n'), "\n"); // and no other warning
        program_result_free(&result);
        free(path);
    }
}

static void simulated_captures_give_the_same_report(void **state)
{
    (void)state;
    need_libarchive();
    char *folder = shared_path_or_skip("captures/simulated");
    char *symfs = format_text("%s/symfs", folder);
    static const char *const names[] = {"dynamic", "kernel", "pipe"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        char *path = format_text("%s/%s.data", folder, names[i]);
        assert_done(RUN_ETMSCOPE("archive", "-i", path, "--symfs", symfs, "-o", "run"), "wrote");
        struct program_result before = RUN_ETMSCOPE("report", "-i", path, "--symfs", symfs);
        struct program_result after = RUN_ETMSCOPE("report", "-i", "run");
        assert_int_equal(before.status, 0);
        assert_string_equal(after.output, before.output);
        program_result_free(&before);
        program_result_free(&after);
        free(path);
    }
    free(symfs);
    free(folder);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(an_archive_needs_no_other_option),
        TEST(a_pipe_with_no_build_ids_is_archived),
        TEST(a_directory_is_archived_with_all_its_files),
        TEST(the_kernel_is_archived),
        TEST(a_debug_file_is_archived),
        TEST(a_cached_kallsyms_names_a_stripped_kernel),
        TEST(a_jits_files_are_archived),
        TEST(a_jits_code_decodes_from_the_archive),
        TEST(host_and_guest_kernels_are_archived_with_their_lists),
        TEST(a_debug_link_is_archived_without_a_build_id),
        TEST(messages_name_members_and_no_temporary_paths),
        TEST(only_missing_files_that_ran_are_named),
        TEST(a_failure_leaves_the_old_file),
        TEST(a_later_format_is_refused_by_its_version),
        TEST(an_archive_of_version_1_still_opens),
        TEST(simulated_captures_give_the_same_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
