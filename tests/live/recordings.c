#include "tests/live/recordings.h"

#include "tests/support/files.h"
#include "tests/support/testing.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOMENT_MICROSECONDS = 5000,
    MAX_TRIES = 12000,
    MAX_ARGUMENTS = 24,
};

int stage_set_up(void **state)
{
    struct stage *stage = *state = calloc(1, sizeof(*stage));
    if (!stage)
        return 1;
    stage->folder = scratch_new();
    stage->file = format_text("%s/events.data", stage->folder);
    stage->caller = caller_start();
    stage->caller_pid = format_text("%d", stage->caller.pid);
    return 0;
}

int stage_tear_down(void **state)
{
    struct stage *stage = *state;
    if (stage->recorder) {
        kill(stage->recorder, SIGCONT);
        stage_stop(stage, SIGTERM);
    }
    caller_stop(&stage->caller);
    free(stage->caller_pid);
    free(stage->file);
    scratch_remove(stage->folder);
    free(stage);
    return 0;
}

void wait_a_moment(int tries)
{
    if (tries > MAX_TRIES)
        fail_test("waited a minute in vain");
    usleep(MOMENT_MICROSECONDS);
}

void stage_start(struct stage *stage, const char *const options[])
{
    const char *arguments[MAX_ARGUMENTS] = {"record", "-q", "-e", GETSID, "-o", stage->file};
    size_t count = 0;
    while (arguments[count])
        count++;
    while (*options && count < MAX_ARGUMENTS - 1)
        arguments[count++] = *options++;
    stage->recorder = program_start(arguments, STDIN_FILENO, STDOUT_FILENO);
    // It opens the file once the events are on.
    for (int tries = 0; access(stage->file, F_OK) != 0; tries++)
        wait_a_moment(tries);
}

int stage_stop(struct stage *stage, int signal)
{
    int status = -1;
    kill(stage->recorder, signal);
    waitpid(stage->recorder, &status, 0);
    stage->recorder = 0;
    return status;
}

char *output_of(struct program_result result)
{
    if (result.status != 0)
        fail_test("status %d: %s", result.status, result.errors);
    free(result.errors);
    return result.output;
}

char *stage_perf_script(const struct stage *stage)
{
    char *home = format_text("HOME=%s", stage->folder);
    struct program_result version = RUN_COMMAND("env", home, "perf", "version");
    char *text = version.status == 0
                     ? output_of(RUN_COMMAND("env", home, "perf", "script", "--show-lost-events",
                                             "-i", stage->file))
                     : NULL;
    program_result_free(&version);
    free(home);
    if (!text) {
        print_message("skipped: perf cannot run here, so it does not read the file back\n");
        skip();
    }
    return text;
}

size_t count_in(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}
