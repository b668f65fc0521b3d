// The TIME_CONV record: how the CPUs' counter converts to perf's clock.
#pragma once

#include "base/cursor.h"

struct time_conv {
    bool is_known;
    bool is_short; // the counter has fewer than 64 bits, and wraps
    uint64_t shift;
    uint64_t multiplier;
    uint64_t zero_ns;
    uint64_t cycles;
    uint64_t mask;
};

static inline struct time_conv time_conv_parse(struct cursor body)
{
    struct time_conv conv = {0};
    conv.shift = cursor_u64(&body);
    conv.multiplier = cursor_u64(&body);
    conv.zero_ns = cursor_u64(&body);
    conv.is_known = !body.overrun && conv.shift < 64 && conv.multiplier != 0;
    if (!conv.is_known)
        return (struct time_conv){0};
    // The older form ends here, and the rest then reads as zero.
    conv.cycles = cursor_u64(&body);
    conv.mask = cursor_u64(&body);
    cursor_u8(&body); // cap_user_time_zero
    conv.is_short = cursor_u8(&body);
    return conv;
}

/** How long @ticks of the counter last. */
static inline uint64_t time_conv_duration_ns(const struct time_conv *conv, uint64_t ticks)
{
    uint64_t remainder = ticks & ((UINT64_C(1) << conv->shift) - 1);
    return (ticks >> conv->shift) * conv->multiplier +
           (remainder * conv->multiplier >> conv->shift);
}

/** The sums wrap on purpose: `zero_ns` is often negative, in effect. */
static inline uint64_t time_conv_to_ns(const struct time_conv *conv, uint64_t counter)
{
    if (conv->is_short)
        counter = conv->cycles + ((counter - conv->cycles) & conv->mask);
    return conv->zero_ns + time_conv_duration_ns(conv, counter);
}
