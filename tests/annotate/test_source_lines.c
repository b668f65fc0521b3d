// Source places against addr2line's, and where source text is looked for.
#include "machine/source_lines.h"
#include "machine/source_text.h"
#include "tests/annotate/fixture.h"
#include "tests/support/files.h"
#include "tests/support/shell.h"
#include "tests/support/testing.h"

#include <inttypes.h>

/** For each instruction of the program's own functions: its address, then its frames. */
#define ASK_ADDR2LINE                                                                              \
    "for name in main classify never_called; do\n"                                                 \
    "  aarch64-linux-gnu-objdump --disassemble=$name symfs/app\n"                                  \
    "done | sed -n 's/^ *\\([0-9a-f]*\\):\t.*/\\1/p' |\n"                                          \
    "aarch64-linux-gnu-addr2line -a -f -i -e symfs/app | sed 's/ (discriminator.*//' >expected"

static const char *next_line(char **rest)
{
    const char *line = strsep(rest, "\n");
    if (!line)
        fail_test("addr2line has fewer frames");
    return line;
}

/** Returns how many frames there were. */
static size_t assert_frames(const struct source_place *place, char **rest)
{
    size_t depth = 0;
    for (; place; place = source_place_caller(place), depth++) {
        char *text = format_text("%s:%" PRIu32, place->file, place->line);
        assert_string_equal(place->function ? place->function->name : "??", next_line(rest));
        assert_string_equal(text, next_line(rest));
        free(text);
    }
    return depth;
}

/** @change is made to the binary after addr2line has read it. */
static void assert_agreement(const char *folder, const char *flags, const char *change)
{
    fixture_compile(folder, flags);
    shell_run(folder, ASK_ADDR2LINE);
    shell_run(folder, change);
    char *expected = fixture_read(folder, "expected");
    char *symfs = format_text("%s/symfs", folder);
    struct image_set set;
    struct image *image = fixture_image(&set, symfs);
    struct source_lines lines = {0};
    uint64_t deepest = 0;
    for (char *rest = expected; rest && *rest;) {
        const char *address = next_line(&rest);
        uint64_t offset = 0;
        const struct source_place *place = NULL;
        if (!segments_offset_of(&image_code(image)->segments, strtoull(address, NULL, 16), &offset))
            fail_test("addr2line has more frames: %s", address);
        assert_no_error(source_lines_find(&lines, image, offset, &place));
        deepest = max_u64(deepest, assert_frames(place, &rest));
    }
    assert_int_equal(deepest, 3); // clamp, in weigh, in its caller
    source_lines_free(&lines);
    image_set_free(&set);
    free(symfs);
    free(expected);
}

static void dwarf_4(void **state)
{
    assert_agreement(*state, "-O2 -gdwarf-4", ":");
}

static void dwarf_5_without_aranges(void **state)
{
    assert_agreement(*state, "-O2 -gdwarf-5",
                     "aarch64-linux-gnu-objcopy --remove-section=.debug_aranges symfs/app");
}

static void compressed_separate_debug_file(void **state)
{
    assert_agreement(*state, "-O2 -g -ffunction-sections -Wl,--gc-sections",
                     "cd symfs; copy=aarch64-linux-gnu-objcopy\n"
                     "$copy --only-keep-debug --compress-debug-sections app app.debug\n"
                     "$copy --strip-all --add-gnu-debuglink=app.debug app");
}

static void paths_are_simplified(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        {"/build/obj/../src/./a.c", "/build/src/a.c"},
        {"/../../etc//a.c", "/etc/a.c"},
        {"./lib/../../a.c", "../a.c"},
        {"../../a/..b/c..", "../../a/..b/c.."},
    };
    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
        char *path = format_text("%s", pairs[i][0]);
        path_simplify(path);
        assert_string_equal(path, pairs[i][1]);
        free(path);
    }
}

static const char *line_of(struct source_texts *texts, const char *name, uint32_t number)
{
    const struct source_file *file = NULL;
    assert_no_error(source_texts_find(texts, name, &file));
    const char *line = source_file_line(file, number);
    return line ? line : "(none)";
}

static void text_comes_from_symfs_and_then_from_its_own_path(void **state)
{
    const char *folder = *state;
    char *script =
        format_text("mkdir -p 'symfs/%s'; printf 'one\\r\\n\\nthree' >'symfs/%s/both.c'\n"
                    "echo host >both.c; echo host >beside-symfs.c",
                    folder, folder);
    shell_run(folder, script);
    char *symfs = format_text("%s/symfs", folder);
    char *both = format_text("%s/both.c", folder);
    char *beside = format_text("%s/beside-symfs.c", folder);
    struct source_texts texts = {.symfs = symfs};
    assert_string_equal(line_of(&texts, both, 1), "one");
    assert_string_equal(line_of(&texts, both, 3), "three");
    assert_string_equal(line_of(&texts, both, 4), "(none)");
    assert_string_equal(line_of(&texts, beside, 1), "host");
    assert_string_equal(line_of(&texts, "../beside-symfs.c", 1), "(none)");
    assert_string_equal(line_of(&texts, folder, 1), "(none)");
    source_texts_free(&texts);
    free(beside);
    free(both);
    free(symfs);
    free(script);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(dwarf_4),
        IN_SCRATCH(dwarf_5_without_aranges),
        IN_SCRATCH(compressed_separate_debug_file),
        cmocka_unit_test(paths_are_simplified),
        IN_SCRATCH(text_comes_from_symfs_and_then_from_its_own_path),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
