// Builds the dump in which a JIT describes its code, by perf's jitdump specification.
#pragma once

#include "base/packer.h"

struct jit_code {
    int32_t pid;
    uint64_t time;
    uint64_t index; // names the code in a move
    uint64_t address;
    const char *name;
    const byte_vec *bytes;
};

void jitdump_begin(struct packer *dump, int32_t pid, bool has_counter_times);
void jitdump_add_load(struct packer *dump, const struct jit_code *code);
void jitdump_add_move(struct packer *dump, const struct jit_code *code, uint64_t new_address);
