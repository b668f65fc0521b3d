// ETMv4 and ETE packets, cut down to what an engine needs.
#pragma once

#include "decoder/decoder.h"

enum element_kind {
    // Those that stand for something that ran (P0 elements), which speculation counts.
    ELEMENT_ATOMS,          // `count` of them in `value`, oldest in bit 0; 1 is taken
    ELEMENT_EXCEPTION,      // number `count`, with the preferred return address, if any
    ELEMENT_SOURCE_ADDRESS, // everything up to this taken branch ran
    ELEMENT_Q,              // `count` instructions ran, by a path that is not given
    ELEMENT_PLACEHOLDER,    // counted, but says nothing about the path

    ELEMENT_ADDRESS, // may have a context too
    ELEMENT_CONTEXT,
    ELEMENT_TRACE_ON,
    ELEMENT_TRANSACTION_FAILED, // execution goes back, to an address that follows
    ELEMENT_TIMESTAMP,
    ELEMENT_CYCLES,     // `value` cycles; commits `count`
    ELEMENT_TRACE_INFO, // `count` is the speculation depth
    ELEMENT_SYNC,
    ELEMENT_OTHER,

    ELEMENT_COMMIT,
    ELEMENT_CANCEL, // adds `added_atoms`, cancels `count`, then perhaps flips the newest atom
    ELEMENT_DISCARD,
    ELEMENT_OVERFLOW,
    ELEMENT_BAD,
};

struct element {
    enum element_kind kind;
    uint32_t offset; // of its bytes in the input
    uint32_t size;
    uint32_t count;
    uint64_t value; // an address, unless the kind says otherwise
    bool has_address;
    bool is_thumb;
    bool has_context;
    bool is_branch_target; // of an exception: the address is also where the last branch went
    bool is_mispredict;
    uint8_t added_atoms;       // in `value`
    struct pe_context context; // with only the IDs that the packet carries
};

/** Atoms, and then an address with no context. Most of a trace is one of these after another. */
struct stride {
    uint64_t atoms;
    uint64_t address;
    uint32_t count;
    bool is_thumb;
};

static inline bool element_is_p0(const struct element *element)
{
    return element->kind <= ELEMENT_PLACEHOLDER;
}

typedef void element_fn(void *context, const struct element *element);
