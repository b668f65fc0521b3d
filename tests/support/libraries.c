#include "tests/support/libraries.h"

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
