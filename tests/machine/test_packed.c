// The three kinds of compressed module unpack, and one that is cut short is refused.
#include "machine/packed.h"
#include "tests/support/files.h"
#include "tests/support/shell.h"
#include "tests/support/testing.h"

enum {
    CONTENTS_BYTES = 100000 // more than one step's
};

static void check(const char *folder, const char *script)
{
    shell_run(folder, script);
    char *path = format_text("%s/packed", folder);
    size_t size;
    char *packed = read_whole_file(path, &size);
    unpacker_fn *unpack = unpacker_for(packed, size);
    if (!unpack)
        fail_test("%s is not recognised", script);
    byte_vec contents = {0};
    AUTO(error_free) struct error *error = unpack("it", packed, size, &contents);
    if (error) {
        assert_contains(error->message, "this build leaves out");
    } else {
        assert_int_equal(contents.count, CONTENTS_BYTES);
        VEC_FOR (byte, &contents)
            assert_int_equal(*byte, 'a');
        assert_error(unpack("it", packed, size - 1, &contents), ERROR_FORMAT, "it is damaged");
    }
    VEC_FREE(&contents);
    free(packed);
    free(path);
}

static void each_kind_unpacks(void **state)
{
    check(*state, "head -c 100000 /dev/zero | tr '\\0' a | gzip >packed");
    check(*state, "head -c 100000 /dev/zero | tr '\\0' a | xz -0 >packed");
    // A zstd frame of one block, which repeats a byte.
    check(*state, "printf '\\050\\265\\057\\375\\000\\130\\003\\065\\014a' >packed");
    assert_null(unpacker_for("\177ELF", 4));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(each_kind_unpacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
