#include "tests/support/program.h"

#include "base/vec.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t spawn(const char *const words[], int input, int output, int errors)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    pid_t child;
    int failure = posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure)
        fail_test("cannot run %s: %s", words[0], strerror(failure));
    return child;
}

static pid_t spawn_etmscope(const char *const arguments[], int input, int output, int errors)
{
    size_t count = 0;
    while (arguments[count])
        count++;
    const char **words = calloc(count + 2, sizeof(*words));
    if (!words)
        fail_test("out of memory");
    words[0] = ETMSCOPE_PROGRAM;
    memcpy(words + 1, arguments, count * sizeof(*words));
    pid_t child = spawn(words, input, output, errors);
    free(words);
    return child;
}

static int wait_for(pid_t child)
{
    int status;
    if (waitpid(child, &status, 0) < 0)
        fail_test("cannot wait for a program: %s", strerror(errno));
    return status;
}

typedef pid_t spawn_fn(const char *const words[], int input, int output, int errors);

static struct program_result run(spawn_fn *start, const char *const words[], const char *input)
{
    FILE *output = tmpfile();
    FILE *errors = tmpfile();
    int ends[2];
    if (!output || !errors || pipe2(ends, O_CLOEXEC) != 0)
        fail_test("cannot set up a program's input and output: %s", strerror(errno));

    const char *const cat[] = {"cat", input, NULL};
    pid_t feeder = input ? spawn(cat, STDIN_FILENO, ends[1], STDERR_FILENO) : 0;
    pid_t program = start(words, ends[0], fileno(output), fileno(errors));
    close(ends[0]);
    close(ends[1]);
    int status = wait_for(program);
    if (feeder)
        wait_for(feeder);

    struct program_result result = {
        .status = WEXITSTATUS(status),
        .output = read_whole_stream(output, NULL),
        .errors = read_whole_stream(errors, NULL),
    };
    fclose(output);
    fclose(errors);
    if (!WIFEXITED(status))
        fail_test("the program died of signal %d:\n%s", WTERMSIG(status), result.errors);
    return result;
}

struct program_result program_run(const char *const arguments[], const char *input)
{
    return run(spawn_etmscope, arguments, input);
}

struct program_result command_run(const char *const words[])
{
    return run(spawn, words, NULL);
}

bool program_lacks_library(const struct program_result *result)
{
    return strstr(result->errors, "was built without") ||
           strstr(result->errors, "left out of this") ||
           strstr(result->errors, "this build leaves");
}

void program_result_free(struct program_result *result)
{
    free(result->output);
    free(result->errors);
}

pid_t program_start(const char *const arguments[], int input, int output)
{
    return spawn_etmscope(arguments, input, output, STDERR_FILENO);
}

const char *program_path(void)
{
    return ETMSCOPE_PROGRAM;
}
