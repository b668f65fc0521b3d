// The stage for tests of `record`: a folder, a caller, and a recorder that runs beside the test.
#pragma once

#include "tests/live/tracing.h"
#include "tests/support/program.h"

#define GETSID "syscalls:sys_enter_getsid"

struct stage {
    char *folder;
    char *file; // in the folder
    struct caller caller;
    char *caller_pid;
    pid_t recorder; // 0 if none runs
};

int stage_set_up(void **state);
int stage_tear_down(void **state);

#define STAGE_TEST(function)                                                                       \
    cmocka_unit_test_setup_teardown(function, stage_set_up, stage_tear_down)

/** Starts `record -e GETSID` with these options into `file`, and returns once it is tracing. */
void stage_start(struct stage *stage, const char *const options[]);
#define START_RECORDER(stage, ...) stage_start(stage, (const char *const[]){__VA_ARGS__, NULL})

/** Sends @signal to the recorder, and gives its wait status. */
int stage_stop(struct stage *stage, int signal);

/** Between two looks at something that will come. Fails the test once @tries is past a minute. */
void wait_a_moment(int tries);

/** The standard output of a run that must have succeeded. The caller frees it. */
char *output_of(struct program_result result);

/** What `perf script` prints of `file`. Skips the test, and says so, if perf cannot run. */
char *stage_perf_script(const struct stage *stage);

size_t count_in(const char *text, const char *part);
