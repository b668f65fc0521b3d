// Runs other programs than etmscope.
#pragma once

#include "base/common.h"

/** What the command prints on either stream, which the caller frees. It must exit with 0. */
PRINTF_LIKE(1, 2) char *shell_output(const char *format, ...);

/** Skips the test, and says so, unless @program of the Debian @package is installed. */
void skip_without(const char *program, const char *package);
