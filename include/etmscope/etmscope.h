// libetmscope decodes Arm CoreSight trace. This header brings in all of its API.
//
// The library never prints, exits or handles a signal. Objects that share no capture may be used
// by different threads at once.
//
// A program built against one release runs with every later one, if it keeps these rules:
// - Zero each struct of yours that begins with `size`, and set that to its sizeof. A zero member
//   is the default.
// - Expect those that the library hands out to grow at the end. Their `size` says how far.
// - Expect enums and flags to gain values, and skip events and steps of an unknown kind.
#ifndef ETMSCOPE_ETMSCOPE_H
#define ETMSCOPE_ETMSCOPE_H

#include <etmscope/capture.h>
#include <etmscope/decoder.h>
#include <etmscope/reader.h>

#endif
