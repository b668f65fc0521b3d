// What each protocol's exception numbers mean.
#pragma once

#include "decoder/decoder.h"

/** On M-profile, the return address of an exception that follows straight on from another. */
#define TAIL_CHAINED UINT64_C(0xfffffffe)

enum exception_kind exception_classify(const struct trace_settings *settings,
                                       const struct pe_context *context, uint32_t number);
