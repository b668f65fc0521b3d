#include "tests/support/libraries.h"

#include "auxtrace/ini_file.h"
#include "auxtrace/tarball.h"
#include "tests/support/testing.h"

void need_libarchive(void)
{
    struct tarball *tarball = NULL;
    struct error *error = tarball_create(-1, "probe", &tarball);
    tarball_free(tarball);
    if (error) {
        assert_error(error, ERROR_UNSUPPORTED, "without libarchive");
        print_message("skipped, because this build has no libarchive\n");
        skip();
    }
}

void skip_without_snapshots(void)
{
    char name[] = "an empty file";
    struct ini_file file = {0};
    struct arena storage = {0};
    struct error *error = ini_file_read(&file, &(struct source){.name = name}, &storage);
    bool is_left_out = error && error->code == ERROR_UNSUPPORTED;
    error_free(error);
    ini_file_free(&file);
    arena_free(&storage);
    if (is_left_out) {
        print_message("snapshot directories are left out of this build\n");
        skip();
    }
}
