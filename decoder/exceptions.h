// What each protocol's exception numbers mean.
#pragma once

#include "decoder/decoder.h"

enum exception_kind exception_classify(const struct trace_settings *settings,
                                       const struct pe_context *context, uint32_t number);
