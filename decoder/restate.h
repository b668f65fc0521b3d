// Packets that say what an element says, whatever came before them. When packets are kept from
// OpenCSD, the rest cannot go as they are: each address is sent as its change from earlier ones.
#pragma once

#include "base/trace_unit.h"
#include "decoder/element.h"

enum {
    RESTATED_MAX_BYTES = 32
};

struct restated {
    uint8_t bytes[RESTATED_MAX_BYTES];
    size_t size;
};

/** Whether this unit can speculate, or send Q elements or source addresses. */
bool restate_is_needed(const struct trace_settings *settings);

struct restated restate_address(uint64_t address, bool is_thumb);

/**
 * @element, which is not atoms, as a unit that never speculates would send it: with no depth, and
 * no commits in a cycle count. @packet is the bytes that it came from. A Q element must have its
 * address. May be empty.
 */
struct restated restate(const struct element *element, const uint8_t *packet);
