// The bytes of a counts file. The files here are written from docs/fleets.md, not by etmscope.
#include "analysis/sums/counts_file.h"
#include "base/varint.h"
#include "tests/fleet/workshop.h"

#include <zlib.h>

#define KEPT_FILE "test-data/counts/version-1.counts"
#define GREATEST UINT64_C(0x7fffffffffffffff)

enum {
    VERSION_AT = 8,
    SIZE_AT = 12,
    HEADER_BYTES = 20,
    CHECKSUM_BYTES = 4
};

static void write_file(const char *folder, const void *bytes, size_t size)
{
    char *path = format_text("%s/file", folder);
    write_whole_file(path, bytes, size);
    free(path);
}

/** Gives @body a header and a checksum, and frees it. */
static void write_sealed(const char *folder, struct packer *body)
{
    struct packer file = {0};
    pack_bytes(&file, "ETMCOUNT", VERSION_AT);
    pack_u32(&file, 1);
    pack_u64(&file, HEADER_BYTES + body->bytes.count + CHECKSUM_BYTES);
    pack_packer(&file, body);
    pack_u32(&file, (uint32_t)crc32_z(0, file.bytes.items, file.bytes.count));
    write_file(folder, file.bytes.items, file.bytes.count);
    packer_free(&file);
    packer_free(body);
}

/** @numbers are the tables, after a list of names that holds only @name. */
static void write_tables(const char *folder, const char *name, const uint64_t *numbers,
                         size_t count)
{
    struct packer body = {0};
    pack_varint(&body, 1);
    pack_string(&body, name);
    for (size_t i = 0; i < count; i++)
        pack_varint(&body, numbers[i]);
    write_sealed(folder, &body);
}

#define WRITE_TABLES(folder, name, ...)                                                            \
    write_tables(folder, name, (const uint64_t[]){__VA_ARGS__},                                    \
                 sizeof((const uint64_t[]){__VA_ARGS__}) / sizeof(uint64_t))

// One capture of so many instructions, with no loss, that mapped the image of name 1.
#define BEFORE_RUNS(instructions) 2, 0, 1, 7, instructions, 0, 0, 1, 1, 1, 0
// A table of one A64 run that ends in no taken branch.
#define ONE_RUN(image, offset, size, instructions, executions)                                     \
    1, 0, 0, image, offset, size, instructions, 0, 4, 0, 0, 0, executions
#define AFTER_RUNS 0, 0

static struct error *read_file(const char *folder)
{
    char *path = format_text("%s/file", folder);
    struct sum sum = {0};
    struct error *error = counts_file_read(path, NULL, &sum);
    sum_free(&sum);
    free(path);
    return error;
}

static uint8_t *read_kept_file(size_t *size)
{
    char *path = source_path(KEPT_FILE);
    char *bytes = read_whole_file(path, size);
    free(path);
    return (uint8_t *)bytes;
}

/** The counts are twice what version-1.trace says. */
static void version_1_opens_in_every_release(void **state)
{
    make_two_captures(*state);
    expect_output(*state,
                  "cp \"$SOURCE/" KEPT_FILE "\" old\n"
                  "etmscope report -i old $CODE --sort comm,dso,sym --format csv\n"
                  "etmscope export -i old $CODE --format llvm --binary app -o -",
                  0,
                  "comm,dso,sym,instructions,branches,cycles,entries\n"
                  "app,/app,main,14,8,0,4\n"
                  "app,/app,leaf,8,4,40,4\n"
                  "app,/ext4.ko,ext4_read,6,2,0,2\n"
                  "app,/libhelp.so,helper,4,2,0,2\n"
                  "app,[kernel.kallsyms],vector,4,2,0,2\n"
                  "4\n1000-1004:4\n1008-1008:2\n1008-100c:2\n1010-1014:4\n"
                  "3\n1004->1010:4\n1008->1000:2\n1014->1008:4\n");
    expect_message(*state, "etmscope report -i old $CODE", 0, "/libgone.so: missing-code");
    expect_message(*state, "etmscope merge -o all old a.counts", 0,
                   "3 captures, 54 instructions, 3 gaps");
}

static void a_file_cut_anywhere_is_refused(void **state)
{
    size_t size = 0;
    uint8_t *bytes = read_kept_file(&size);
    for (size_t kept = 0; kept < size; kept++) {
        write_file(*state, bytes, kept);
        assert_error(read_file(*state), ERROR_FORMAT,
                     kept < VERSION_AT ? "is not a counts file" : "is cut off");
    }
    expect_message(*state, "etmscope report -i file", 2, "file is cut off after 493 bytes");
    expect_message(*state, "F=$SOURCE/" KEPT_FILE "; cat \"$F\" \"$F\" | etmscope merge -o out -",
                   2, "to join counts files, use `etmscope merge`");
    free(bytes);
}

static void a_file_damaged_anywhere_is_refused(void **state)
{
    size_t size = 0;
    uint8_t *bytes = read_kept_file(&size);
    for (size_t i = 0; i < size; i++) {
        bytes[i] ^= 1;
        write_file(*state, bytes, size);
        struct error *error = read_file(*state);
        assert_non_null(error);
        if (i >= HEADER_BYTES)
            assert_contains(error->message, "its checksum does not match");
        error_free(error);
        bytes[i] ^= 1;
    }
    free(bytes);
}

static void a_newer_version_is_refused_by_name(void **state)
{
    size_t size = 0;
    uint8_t *bytes = read_kept_file(&size);
    bytes[VERSION_AT] = 2;
    write_file(*state, bytes, size);
    expect_message(*state, "etmscope report -i file", 2,
                   "of version 2, and this etmscope reads up to version 1");
    free(bytes);
}

static void the_documented_format_is_read_and_written(void **state)
{
    WRITE_TABLES(*state, "file:ab01:/a", BEFORE_RUNS(6), ONE_RUN(1, 64, 8, 2, 3), AFTER_RUNS);
    expect_output(*state,
                  "etmscope merge -o - file | cmp - file\n"
                  "etmscope report -i file --sort dso --format csv",
                  0, "dso,instructions,branches,cycles\n/a,6,0,0\n");
}

static void impossible_tables_are_refused(void **state)
{
    WRITE_TABLES(*state, "file::/a", BEFORE_RUNS(6), ONE_RUN(2, 64, 8, 2, 3), AFTER_RUNS);
    assert_error(read_file(*state), ERROR_FORMAT, "runs has an impossible row");
    WRITE_TABLES(*state, "file::/a", BEFORE_RUNS(9), ONE_RUN(1, 64, 8, 3, 3), AFTER_RUNS);
    assert_error(read_file(*state), ERROR_FORMAT, "runs has an impossible row");
    WRITE_TABLES(*state, "file::/a", BEFORE_RUNS(6), ONE_RUN(1, UINT64_MAX, 8, 2, 3), AFTER_RUNS);
    assert_error(read_file(*state), ERROR_FORMAT, "runs has an impossible row");
    WRITE_TABLES(*state, "/a", BEFORE_RUNS(6), ONE_RUN(1, 64, 8, 2, 3), AFTER_RUNS);
    assert_error(read_file(*state), ERROR_FORMAT, "images has an impossible row");
    WRITE_TABLES(*state, "file::/a", BEFORE_RUNS(5), ONE_RUN(1, 64, 8, 2, 3), AFTER_RUNS);
    assert_error(read_file(*state), ERROR_FORMAT, "totals disagrees");
    WRITE_TABLES(*state, "file::/a", BEFORE_RUNS(6), ONE_RUN(1, 64, 8, 2, 3), AFTER_RUNS, 0);
    assert_error(read_file(*state), ERROR_FORMAT, "is followed by more bytes");
    WRITE_TABLES(*state, "file::/a", 2, 7, 1, 0, 1);
    assert_error(read_file(*state), ERROR_FORMAT, "totals is out of order");
}

static void a_run_outside_its_binary_is_refused(void **state)
{
    make_two_captures(*state);
    WRITE_TABLES(*state, "file::/app", BEFORE_RUNS(6), ONE_RUN(1, 1 << 20, 8, 2, 3), AFTER_RUNS);
    expect_message(*state, "etmscope annotate -i file $CODE main", 2,
                   "counts code at offset 0x100000 of /app, but");
}

static void sizes_past_the_limits_are_refused(void **state)
{
    WRITE_TABLES(*state, "file::/a", BEFORE_RUNS(6), (1 << 24) + 1);
    assert_error(read_file(*state), ERROR_FORMAT, "16,777,217 runs, and the limit is 16,777,216");
    WRITE_TABLES(*state, "file::/a", BEFORE_RUNS(6), 1 << 24);
    assert_error(read_file(*state), ERROR_FORMAT, "runs is longer than the file");

    struct packer packer = {0};
    pack_varint(&packer, (1 << 22) + 1);
    write_sealed(*state, &packer);
    assert_error(read_file(*state), ERROR_FORMAT, "4,194,305 names, and the limit is 4,194,304");

    char *name = format_text("file::/%0*d", (1 << 16) - (int)strlen("file::/") + 1, 0);
    WRITE_TABLES(*state, name, BEFORE_RUNS(6), 0, AFTER_RUNS);
    assert_error(read_file(*state), ERROR_FORMAT, "names has one that is too long");
    name[1 << 16] = '\0';
    WRITE_TABLES(*state, name, BEFORE_RUNS(6), 0, AFTER_RUNS);
    assert_no_error(read_file(*state));
    free(name);

    size_t size = 0;
    uint8_t *bytes = read_kept_file(&size);
    bytes[SIZE_AT + 3] = 0x40; // adds 1 GiB
    write_file(*state, bytes, size);
    assert_error(read_file(*state), ERROR_FORMAT, "and the limit is 1,073,741,824");
    free(bytes);
}

static void counts_never_wrap(void **state)
{
    WRITE_TABLES(*state, "file::/a", BEFORE_RUNS(GREATEST), ONE_RUN(1, 0, 4, 1, GREATEST),
                 AFTER_RUNS);
    expect_output(*state, "etmscope report -i file --sort dso --format csv", 0,
                  "dso,instructions,branches,cycles\n/a,9223372036854775807,0,0\n");
    expect_message(*state, "etmscope merge --skip-bad -o sum file file", 2, "would overflow");
    expect_success(*state, "[ ! -e sum ]");
    WRITE_TABLES(*state, "file::/a", BEFORE_RUNS(GREATEST), ONE_RUN(1, 0, 16, 4, GREATEST / 2 + 1),
                 AFTER_RUNS);
    assert_error(read_file(*state), ERROR_FORMAT, "totals disagrees");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(version_1_opens_in_every_release),
        IN_SCRATCH(a_file_cut_anywhere_is_refused),
        IN_SCRATCH(a_file_damaged_anywhere_is_refused),
        IN_SCRATCH(a_newer_version_is_refused_by_name),
        IN_SCRATCH(the_documented_format_is_read_and_written),
        IN_SCRATCH(impossible_tables_are_refused),
        IN_SCRATCH(a_run_outside_its_binary_is_refused),
        IN_SCRATCH(sizes_past_the_limits_are_refused),
        IN_SCRATCH(counts_never_wrap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
