// Scratch folders, whole files, and the places where test data lies.
// Each function fails the running test if it cannot do its job. The caller frees what is returned.
#pragma once

#include <stddef.h>
#include <stdio.h>

/** Makes an empty folder in $TMPDIR, or else /tmp. */
char *scratch_new(void);

/** Removes @folder with all that is in it, and frees the string. */
void scratch_remove(char *folder);

/** For cmocka_unit_test_setup_teardown(): the test's state is the path of a scratch folder. */
int scratch_setup(void **state);
int scratch_teardown(void **state);
#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, scratch_setup, scratch_teardown)

/** The contents, followed by a NUL that @size, which may be NULL, does not count. */
char *read_whole_file(const char *path, size_t *size);

/** The same, from the start of an open file. */
char *read_whole_stream(FILE *file, size_t *size);

void write_whole_file(const char *path, const void *bytes, size_t size);

/** The path of @relative in the source tree. */
char *source_path(const char *relative);

/**
 * The path of @relative among the large captures that are kept outside the project: in
 * $ETMSCOPE_SHARED, or else ../shared. Skips the test, and says so, if it is not there.
 */
char *shared_path_or_skip(const char *relative);
