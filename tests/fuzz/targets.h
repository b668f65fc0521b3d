// What can be fuzzed. A target takes a bundle, and ends the process if it finds a fault.
// Most give the bundle's files to a command, so that what is made of them is covered too.
#pragma once

#include "tests/fuzz/bundle.h"

struct fuzz_target {
    const char *name;
    const char *focus; // a pattern for the members that are most worth changing
    /** Puts right what would stop a changed member at the door, such as a checksum. Or NULL. */
    void (*mend)(uint8_t *bytes, size_t size);
    const char *const *commands;               // lines of arguments, and then NULL. Or else:
    void (*call)(const struct bundle *bundle); // one that calls the library itself
};

extern const struct fuzz_target fuzz_targets[];
extern const size_t fuzz_target_count;

/** NULL if no target has @name. */
const struct fuzz_target *fuzz_target_find(const char *name);

size_t fuzz_target_command_count(const struct fuzz_target *target);

/** Runs etmscope in the current folder. @arguments follow its name, and end with NULL. */
typedef void fuzz_runner_fn(const char *const arguments[]);

/** Gives @bundle to command number @index of @target, or to its function. */
void fuzz_target_run(const struct fuzz_target *target, size_t index, const struct bundle *bundle,
                     fuzz_runner_fn *run);

/** Aborts, naming @claim, unless @holds. */
void fuzz_require(bool holds, const char *claim);

/** Decodes the member `trace`, by `settings` and `code`, with each engine. */
void fuzz_decoder(const struct bundle *bundle);

/** Prints the member `payload`, and reads its fields, by the member `format`. */
void fuzz_tracepoint(const struct bundle *bundle);
