// Turns the packets of a case's `piece` statement into bytes. Failures are kept in the case's text.
#pragma once

#include "test-data/generator/case_code.h"
#include "test-data/generator/case_setup.h"

/**
 * Appends to @bytes the packets among @words that no look-up has used, as @cpu would trace them.
 * Returns the latest time that a timestamp among them stands for, or 0.
 */
uint64_t case_packets_encode(const struct case_code *code, const struct case_setup *setup,
                             int32_t cpu, struct word *words, struct packer *bytes);
