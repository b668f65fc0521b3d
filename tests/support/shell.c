#include "tests/support/shell.h"

#include "tests/support/program.h"
#include "tests/support/testing.h"

void shell_run(const char *folder, const char *script)
{
    struct program_result result =
        RUN_COMMAND("sh", "-ec", "cd \"$1\"; eval \"$2\"", "sh", folder, script);
    if (result.status != 0)
        fail_test("%s\nThis failed (scripts/packages.txt lists the tools that tests need):\n%s",
                  script, result.errors);
    program_result_free(&result);
}
