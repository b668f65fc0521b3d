// What a JIT says about the code that it made: jit-PID.dump has the code, its names and times, and
// perf-PID.map has names only.
#pragma once

#include "machine/image.h"

/** From `time` on, `size` bytes at `offset` of the dump's image lay at `address`. */
struct jit_load {
    uint64_t time;
    uint64_t address;
    uint64_t size;
    uint64_t offset;
};

/** A zeroed one is empty. */
struct jitdump {
    bool has_counter_times; // those of the CPUs' counter, and not of CLOCK_MONOTONIC
    VEC(struct jit_load) loads;
};

/** Whether a map of the file @name is a JIT's way of announcing its dump. */
bool name_is_jitdump(const char *name);

/**
 * Finds the dump that @image is named after, and fills the image with all its code and names.
 * After an error, what was read before it can still be used.
 */
MUST_CHECK struct error *jitdump_read(struct image *image, struct jitdump *dump);

/** Adds the names in perf-PID.map to a process's anonymous memory. False if there is no memory. */
MUST_CHECK bool jit_add_listed_symbols(struct image *image);
