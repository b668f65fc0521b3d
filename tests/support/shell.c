#include "tests/support/shell.h"

#include "tests/support/program.h"
#include "tests/support/testing.h"

#include <string.h>

void shell_run(const char *folder, const char *script)
{
    struct program_result result =
        RUN_COMMAND("sh", "-ec", "cd \"$1\"; eval \"$2\"", "sh", folder, script);
    if (result.status != 0)
        fail_test("%s\nThis failed (scripts/packages.txt lists the tools that tests need):\n%s",
                  script, result.errors);
    program_result_free(&result);
}

bool qemu_logs_system_calls(void)
{
    struct program_result result = RUN_COMMAND("env", "qemu-aarch64", "-d", "trace:help");
    // A qemu that is missing is for the test to report.
    bool is_too_new = *result.output && !strstr(result.output, "guest_user_syscall");
    program_result_free(&result);
    if (is_too_new)
        print_message("skipped, because this qemu has no guest_user_syscall event to log\n");
    return !is_too_new;
}
