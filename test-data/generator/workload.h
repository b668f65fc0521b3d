// A random program with the habits of a real one (short blocks, biased branches, loops and calls),
// and threads that run it into an encoder, counting what they ran.
#pragma once

#include "base/build_id.h"
#include "base/error.h"
#include "test-data/generator/encoder.h"

enum {
    WORKLOAD_ADDRESS = 0x400000,
    WORKLOAD_LEVELS = 6
};

struct workload_block {
    uint32_t first; // instruction
    uint32_t size;
    uint32_t word;   // its last instruction, without the offset
    uint32_t target; // a block
    uint32_t chance; // of being taken, in 256ths
};

/** A zeroed one is ready for workload_make(). */
struct workload {
    VEC(struct workload_block) blocks;
    uint32_t instruction_count;
    struct build_id build_id;
    uint64_t random;
};

/** A zeroed one is at the program's start. */
struct workload_thread {
    uint32_t block;
    uint32_t returns[WORKLOAD_LEVELS];
    uint32_t depth;
    uint64_t instructions;
    uint64_t branches; // taken
};

MUST_CHECK struct error *workload_make(struct workload *workload, uint64_t seed);
MUST_CHECK struct error *workload_write_elf(const struct workload *workload, const char *path);
void workload_free(struct workload *workload);

uint64_t workload_address_of(const struct workload *workload, const struct workload_thread *thread);

/** Runs @count branches, at most ENCODER_MAX_ATOMS, and returns the instructions that took. */
uint64_t workload_run(struct workload *workload, struct workload_thread *thread, unsigned count,
                      struct encoder *encoder);
