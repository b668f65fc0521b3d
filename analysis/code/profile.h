// The profile of one binary, as compilers' tools want it: how often each straight run of code ran
// and each branch was taken, summed over all threads, at addresses that hold wherever it was
// mapped.
#pragma once

#include "analysis/code/binaries.h"

enum base_kind {
    BASE_VADDR,      // link addresses, less `amount`
    BASE_OFFSET,     // offsets in the file
    BASE_FIRST_LOAD, // link addresses, less that of the first loaded segment
};

struct address_base {
    enum base_kind kind;
    uint64_t amount;
};

/** The end of a branch that is in another binary, or is not known. */
#define PROFILE_OUTSIDE UINT64_MAX

/** A run from its first instruction to its last, or a branch from its source to its target. */
struct profile_entry {
    uint64_t from;
    uint64_t to;
    uint64_t count;
};

typedef VEC(struct profile_entry) profile_entry_list;

/** A zeroed one is empty. The lists are sorted by address, with each pair once. */
struct profile {
    profile_entry_list runs;
    profile_entry_list branches;
};

/** What profile_build() needs to have been counted. */
struct counts_options profile_needs(const struct filter *filter);

MUST_CHECK struct error *profile_build(struct profile *profile, const struct counts *counts,
                                       const struct binary *binary, struct address_base base);

void profile_free(struct profile *profile);

/** Whether both give each instruction of @image the same address. */
bool address_bases_agree(struct image *image, struct address_base a, struct address_base b);
