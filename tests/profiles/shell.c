#include "tests/profiles/shell.h"

#include "tests/support/testing.h"

#include <stdio.h>
#include <stdlib.h>

char *shell_output(const char *format, ...)
{
    char *command = NULL;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&command, format, arguments);
    va_end(arguments);
    if (length < 0)
        fail_test("out of memory");

    char *joined = format_text("exec 2>&1; %s", command);
    FILE *pipe = popen(joined, "r");
    if (!pipe)
        fail_test("cannot run %s", command);
    char *output = NULL;
    size_t capacity = 0;
    if (getdelim(&output, &capacity, '\0', pipe) < 0) {
        free(output);
        output = format_text("%s", "");
    }
    if (pclose(pipe) != 0)
        fail_test("%s failed:\n%s", command, output);
    free(joined);
    free(command);
    return output;
}

void skip_without(const char *program, const char *package)
{
    char *path = shell_output("command -v %s || true", program);
    bool is_installed = *path;
    free(path);
    if (is_installed)
        return;
    print_message("skipped, because %s (package %s) is not installed\n", program, package);
    skip();
}
