// The counts of one image, instruction by instruction, and a walk through its code that has both
// what ran and what did not.
#pragma once

#include "analysis/code/binaries.h"
#include "analysis/code/disassembly.h"
#include "machine/code_marks.h"

struct instruction_count {
    uint64_t offset;
    uint64_t executions; // 0 where only cycles were counted
    uint64_t taken;
    uint64_t cycles;
    enum isa isa;
};

/** Where an indirect branch led. */
struct target_count {
    uint64_t from;
    struct image *image; // NULL if the trace does not say
    uint64_t offset;
    uint64_t count;
};

/** A zeroed one is empty. */
struct code_counts {
    struct image *image;
    VEC(struct instruction_count) instructions; // by offset
    VEC(struct target_count) targets;           // by `from`, and then the commonest first
    code_mark_list marks;
};

/** Adds up all threads and CPUs. @counts were gathered by run, and for targets by edge. */
MUST_CHECK struct error *code_counts_build(struct code_counts *code, const struct counts *counts,
                                           struct image *image);

/** The same for all the images of @binary. */
MUST_CHECK struct error *code_counts_build_binary(struct code_counts *code,
                                                  const struct counts *counts,
                                                  const struct binary *binary);

/** How many of the instructions that have counts lie before @offset. */
size_t code_counts_before(const struct code_counts *code, uint64_t offset);

void code_counts_free(struct code_counts *code);

struct code_step {
    struct image_instruction place; // its address is the one in the file
    bool is_data;                   // such as a literal pool
    enum exit_kind exit;
    bool is_conditional; // of a branch
    uint64_t executions;
    uint64_t taken;
    uint64_t not_taken;
    uint64_t cycles;
};

struct code_walk {
    const struct code_counts *code;
    uint64_t offset;
    uint64_t end;
    size_t next_count;
    enum isa isa;        // the last that is known
    unsigned left_in_it; // instructions of an IT block
};

/** From the offset @start up to @end. */
struct code_walk code_walk_over(const struct code_counts *code, uint64_t start, uint64_t end);

/** False at the end, or where the image has no more bytes. */
bool code_walk_next(struct code_walk *walk, struct code_step *step);
