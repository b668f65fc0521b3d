// Where names and debug information come from. binutils makes each file, and says where things are.
#include "machine/demangle.h"
#include "machine/image.h"
#include "machine/packed.h"
#include "tests/support/files.h"
#include "tests/support/shell.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

#include <string.h>

#define TOOL "aarch64-linux-gnu-"
#define ID "ab0123456789cdef"

/** Makes `full`, its debug file `lib.debug`, and the stripped `root/lib/lib.so`. */
#define MAKE_LIBRARY(id_option)                                                                    \
    "mkdir -p root/lib; echo '.globl shown; shown: nop; ret; hidden: ret' >lib.s;" TOOL            \
    "as -g lib.s -o lib.o;" TOOL "ld -shared -Ttext=0x1000 " id_option " lib.o -o full;" TOOL      \
    "objcopy --only-keep-debug full lib.debug;" TOOL                                               \
    "objcopy --strip-all --add-gnu-debuglink=lib.debug full root/lib/lib.so;"

enum {
    SHOWN = 0x1000,
    HIDDEN = 0x1008
};

struct library {
    char *root;
    char *cache;
    char *symdir;
    struct image_set set;
    struct image *image;
};

static void library_open(struct library *library, const char *folder, struct build_id id,
                         bool uses_debuginfod)
{
    library->root = format_text("%s/root", folder);
    library->cache = format_text("%s/cache", folder);
    library->symdir = format_text("%s/symdir", folder);
    struct search_paths paths = {
        .symfs = library->root,
        .buildid_dir = library->cache,
        .symdirs = (const char *const *)&library->symdir,
        .symdir_count = 1,
        .uses_debuginfod = uses_debuginfod,
    };
    image_set_init(&library->set, &paths);
    struct image_identity identity = {.kind = IMAGE_FILE, .name = "/lib/lib.so", .build_id = id};
    library->image = image_set_get(&library->set, &identity);
    assert_non_null(library->image);
}

static void library_close(struct library *library)
{
    image_set_free(&library->set);
    free(library->root);
    free(library->cache);
    free(library->symdir);
}

/** Empty where no symbol begins. */
static const char *name_at(struct library *library, uint64_t link_address)
{
    uint64_t offset = 0;
    assert_true(segments_offset_of(&image_code(library->image)->segments, link_address, &offset));
    const struct symbol *symbol = symbol_table_find(image_symbols(library->image), offset, NULL);
    return symbol && symbol->start == offset ? symbol->name : "";
}

static void check_debug_file(const char *folder, const char *path, const char *hidden_name)
{
    struct library library;
    library_open(&library, folder, (struct build_id){0}, false);
    assert_string_equal(name_at(&library, SHOWN), "shown");
    assert_string_equal(name_at(&library, HIDDEN), hidden_name);
    const struct elf_file *file = image_debug_file(library.image);
    assert_string_equal(file ? file->path + strlen(folder) + 1 : "", path);
    library_close(&library);
}

static void check_debug_file_at(const char *folder, const char *path)
{
    char *script = format_text("mkdir -p $(dirname %s); cp lib.debug %s", path, path);
    shell_run(folder, script);
    check_debug_file(folder, path, "hidden");
    free(script);
    shell_run(folder, script = format_text("rm %s", path));
    free(script);
}

static void a_debug_file_is_found_in_each_place(void **state)
{
    static const char *const paths[] = {
        "symdir/below/any-name",
        "cache/.build-id/ab/0123456789cdef/debug",
        "root/usr/lib/debug/.build-id/ab/0123456789cdef.debug",
        "root/lib/lib.debug",
        "root/lib/.debug/lib.debug",
        "root/usr/lib/debug/lib/lib.debug",
    };
    shell_run(*state, MAKE_LIBRARY("--build-id=0x" ID));
    check_debug_file(*state, "", "");
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
        check_debug_file_at(*state, paths[i]);
    shell_run(*state, "cp full root/lib/lib.so");
    check_debug_file(*state, "root/lib/lib.so", "hidden");
}

static void a_debug_file_of_another_build_is_refused(void **state)
{
    shell_run(*state, MAKE_LIBRARY("--build-id=0x1234") "mv lib.debug root/lib;" MAKE_LIBRARY(
                          "--build-id=0x" ID));
    check_debug_file(*state, "", "");
}

static void without_a_build_id_the_checksum_decides(void **state)
{
    shell_run(*state, MAKE_LIBRARY("--build-id=none"));
    check_debug_file_at(*state, "root/lib/lib.debug");
    check_debug_file_at(*state, "symdir/lib.debug");
    shell_run(*state, "echo >>lib.debug; mv lib.debug root/lib");
    check_debug_file(*state, "", "");
}

static void skip_if_left_out(bool is_left_out, const char *library)
{
    if (is_left_out) {
        print_message("skipped, because this build has no %s\n", library);
        skip();
    }
}

static void need_liblzma(void)
{
    byte_vec bytes = {0};
    struct error *error = xz_unpack("nothing", "", 0, &bytes);
    bool is_left_out = error && strstr(error->message, "leaves out liblzma");
    error_free(error);
    VEC_FREE(&bytes);
    skip_if_left_out(is_left_out, "liblzma");
}

static void gnu_debugdata_names_what_was_stripped(void **state)
{
    need_liblzma();
    shell_run(*state,
              MAKE_LIBRARY("") TOOL "objcopy -S --keep-symbol=hidden lib.debug mini; xz mini;" TOOL
                                    "objcopy --add-section .gnu_debugdata=mini.xz root/lib/lib.so");
    check_debug_file(*state, "", "hidden");

    shell_run(*state, "truncate -s 100 mini.xz;" TOOL
                      "objcopy --update-section .gnu_debugdata=mini.xz root/lib/lib.so");
    struct library library;
    library_open(&library, *state, (struct build_id){0}, false);
    assert_string_equal(name_at(&library, HIDDEN), "");
    assert_int_equal(library.set.notes.count, 1);
    assert_contains(library.set.notes.items[0], "lib.so is damaged");
    library_close(&library);
}

static void debuginfod_gives_code_and_debug_file(void **state)
{
    shell_run(*state, MAKE_LIBRARY("--build-id=0x" ID) "to=server/buildid/" ID "; mkdir -p $to;"
                                                       "mv root/lib/lib.so $to/executable;"
                                                       "mv lib.debug $to/debuginfo");
    char *url = format_text("file://%s/server", (char *)*state);
    char *cache = format_text("%s/downloads", (char *)*state);
    setenv("DEBUGINFOD_URLS", url, 1);
    setenv("DEBUGINFOD_CACHE_PATH", cache, 1);
    free(url);
    free(cache);

    // Padded with zeros, as simpleperf records it.
    struct build_id id = {{0xab, 0x01, 0x23, 0x45, 0x67, 0x89, 0xcd, 0xef}, BUILD_ID_MAX_BYTES};
    struct library library;
    library_open(&library, *state, id, false);
    assert_contains(image_problem(library.image), "not found");
    library_close(&library);

    library_open(&library, *state, id, true);
    const char *problem = image_problem(library.image);
    bool is_left_out = problem && strstr(problem, "this build leaves it out");
    if (!is_left_out) {
        assert_null(problem);
        assert_string_equal(name_at(&library, HIDDEN), "hidden");
        assert_contains(image_debug_file(library.image)->path, "/downloads/" ID "/debuginfo");
    }
    library_close(&library);
    unsetenv("DEBUGINFOD_URLS");
    skip_if_left_out(is_left_out, "libdebuginfod");
}

/** Links calls to two functions, and compares the stubs' names with objdump's. */
static void check_plt(const char *folder, const char *tool, const char *prelude,
                      const char *options)
{
    char *script =
        format_text("t=%s; mkdir -p root/lib; echo '%s; bl first; bl second' | $t-as -o lib.o;"
                    "$t-ld -shared %s lib.o -o root/lib/lib.so 2>warnings;"
                    "$t-objdump -d root/lib/lib.so | sed -n 's/^\\([0-9a-f]*\\) "
                    "<\\(.*@plt\\)>:/\\1 \\2/p' >stubs",
                    tool, prelude, options);
    shell_run(folder, script);
    char *path = format_text("%s/stubs", folder);
    char *stubs = read_whole_file(path, NULL);
    struct library library;
    library_open(&library, folder, (struct build_id){0}, false);
    int count = 0;
    for (char *rest = stubs, *line; *(line = strsep(&rest, "\n")); count++) {
        char *name = NULL;
        uint64_t address = strtoull(line, &name, 16);
        assert_string_equal(name_at(&library, address), name + 1);
    }
    assert_int_equal(count, 2);
    library_close(&library);
    free(stubs);
    free(path);
    free(script);
}

static void plt_stubs_are_named_as_objdump_names_them(void **state)
{
    check_plt(*state, "aarch64-linux-gnu", "", "");
    check_plt(*state, "aarch64-linux-gnu", "", "-z force-bti -z pac-plt");
    check_plt(*state, "arm-linux-gnueabihf", ".arm", "");
    check_plt(*state, "arm-linux-gnueabihf", ".arm", "--long-plt");
    check_plt(*state, "arm-linux-gnueabihf",
              ".arch armv7-a; .syntax unified; .thumb; b.w first; b.w second", "");
}

/** The stub is where objdump says that the call leads. */
static void check_ifunc_stub(const char *folder, const char *tool)
{
    char *script = format_text(
        "t=%s; mkdir -p root/lib; echo '.globl _start; _start: bl copy; nop;"
        ".type __copy, %%gnu_indirect_function; .type copy, %%gnu_indirect_function;"
        "resolver: __copy: copy: nop' | $t-as -o lib.o; $t-ld -static lib.o -o root/lib/lib.so;"
        "$t-objdump -d root/lib/lib.so | sed -n 's/.*\\sbl\\s*\\([0-9a-f]*\\) .*/\\1/p' >target",
        tool);
    shell_run(folder, script);
    char *path = format_text("%s/target", folder);
    char *target = read_whole_file(path, NULL);
    struct library library;
    library_open(&library, folder, (struct build_id){0}, false);
    assert_string_equal(name_at(&library, strtoull(target, NULL, 16)), "copy@plt");
    library_close(&library);
    free(target);
    free(path);
    free(script);
}

static void a_static_programs_stubs_are_named_after_their_ifuncs(void **state)
{
    check_ifunc_stub(*state, "aarch64-linux-gnu");
    check_ifunc_stub(*state, "arm-linux-gnueabihf");
}

static void check_script(struct trace_case *built, const char *option, const char *output)
{
    struct program_result result =
        RUN_ETMSCOPE("script", "--itrace=i1i", "-F", "ip,sym", "-i", built->capture_path, "--symfs",
                     built->symfs_path, option);
    assert_string_equal(result.output, output);
    program_result_free(&result);
}

#define INDENT "             "
#define MANGLED_CPP "_ZN5shape6Circle4areaEi"

static void names_are_demangled_unless_asked_not_to(void **state)
{
    skip_if_left_out(!demangle_is_built_in(), "libiberty");
    struct trace_case *built = story_build_other(
        *state,
        "code app at 0x1000 " MANGLED_CPP ": nop   _ZN4core3fmt5write17h0123456789abcdefE: nop\n"
        "     _RNvCs1234_7mycrate3run: nop   _Znonsense: ret\n"
        "thread tid=7 maps=app\n"
        "piece start(0x1000, tid=7) atom(E)\n",
        0);
    check_script(built, "--demangle",
                 INDENT "1000 shape::Circle::area\n" INDENT "1004 core::fmt::write\n" INDENT
                        "1008 mycrate::run\n" INDENT "100c _Znonsense\n");
    check_script(built, "--no-demangle",
                 INDENT "1000 " MANGLED_CPP "\n" INDENT
                        "1004 _ZN4core3fmt5write17h0123456789abcdefE\n" INDENT
                        "1008 _RNvCs1234_7mycrate3run\n" INDENT "100c _Znonsense\n");
    check_script(built, "--symbols=shape::Circle::area", INDENT "1000 shape::Circle::area\n");
    check_script(built, "--symbols=" MANGLED_CPP, INDENT "1000 shape::Circle::area\n");
    trace_case_free(built);

    char *stub = demangle(MANGLED_CPP "@plt");
    assert_string_equal(stub, "shape::Circle::area@plt");
    free(stub);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_debug_file_is_found_in_each_place),
        IN_SCRATCH(a_debug_file_of_another_build_is_refused),
        IN_SCRATCH(without_a_build_id_the_checksum_decides),
        IN_SCRATCH(gnu_debugdata_names_what_was_stripped),
        IN_SCRATCH(debuginfod_gives_code_and_debug_file),
        IN_SCRATCH(plt_stubs_are_named_as_objdump_names_them),
        IN_SCRATCH(a_static_programs_stubs_are_named_after_their_ifuncs),
        IN_SCRATCH(names_are_demangled_unless_asked_not_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
