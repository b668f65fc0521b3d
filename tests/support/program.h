// Runs the etmscope program of this build, and gathers what it prints.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct program_result {
    int status;   // the exit status
    char *output; // standard output
    char *errors; // standard error
};

/**
 * @arguments follow the program's name, and end with NULL. Standard input is a pipe that carries
 * the file @input, or nothing if that is NULL. Fails the test if a signal ends the program.
 */
struct program_result program_run(const char *const arguments[], const char *input);

/** As in RUN_ETMSCOPE("report", "-i", path). */
#define RUN_ETMSCOPE(...) program_run((const char *const[]){__VA_ARGS__, NULL}, NULL)

/** The same for another program, which is the first of @words and is looked for on the PATH. */
struct program_result command_run(const char *const words[]);
#define RUN_COMMAND(...) command_run((const char *const[]){__VA_ARGS__, NULL})

/** Whether the program said that this build lacks a library. */
bool program_lacks_library(const struct program_result *result);

void program_result_free(struct program_result *result);

/** Starts the program on these descriptors, for the caller to wait for. */
pid_t program_start(const char *const arguments[], int input, int output);

/** For shell scripts. etmscope-simulate lies in the same folder. */
const char *program_path(void);
