// How text for people looks: colour and block characters only where the terminal has them.
#pragma once

#include "base/output.h"

struct style {
    bool has_colour;
    bool has_unicode;
};

enum ink {
    INK_PLAIN,
    INK_BOLD,
    INK_FAINT,
    INK_ACCENT,
    INK_GOOD,
    INK_WARNING
};

static inline void style_use(const struct style *style, struct output *output, enum ink ink)
{
    static const char *const codes[] = {"\033[0m",    "\033[0;1m",  "\033[0;2m",
                                        "\033[0;36m", "\033[0;32m", "\033[0;33m"};
    if (style->has_colour)
        output_string(output, codes[ink]);
}
