// What lies behind the public handle of a capture.
#pragma once

#include "export/archive/unpacked_inputs.h"

struct etmscope_capture {
    struct capture *capture;
    struct arena strings; // copies of the caller's
    VEC(const char *) symdirs;
    struct unpacked_inputs unpacked;
};
