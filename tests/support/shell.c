#include "tests/support/shell.h"

#include "tests/support/testing.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

void shell_run(const char *folder, const char *script)
{
    const char *const words[] = {"sh", "-ec", "cd \"$1\"; eval \"$2\"", "sh", folder, script, NULL};
    pid_t child = 0;
    int status = 0;
    if (posix_spawnp(&child, words[0], NULL, NULL, (char *const *)words, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        fail_test("this failed (scripts/packages.txt lists the tools that tests need):\n%s",
                  script);
}
