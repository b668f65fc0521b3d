// Makes fixtures with other programs, such as binutils.
#pragma once

/** Runs @script with `sh -e` in @folder, and fails the test if it fails. */
void shell_run(const char *folder, const char *script);
