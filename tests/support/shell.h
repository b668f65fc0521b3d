// Makes fixtures with other programs, such as binutils.
#pragma once

#include <stdbool.h>

/** Runs @script with `sh -e` in @folder, and fails the test if it fails. */
void shell_run(const char *folder, const char *script);

/** Whether qemu can log a run for etmscope-simulate, as release 7.2 can. Says so if not. */
bool qemu_logs_system_calls(void);
