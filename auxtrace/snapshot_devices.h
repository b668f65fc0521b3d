// The devices of a snapshot directory, each from an .ini file of its own: cores, with their memory
// dumps, and trace sources, with their registers.
#pragma once

#include "auxtrace/snapshot_ini.h"

enum device_kind {
    DEVICE_OTHER,
    DEVICE_CORE,
    DEVICE_TRACE_UNIT,
    DEVICE_OTHER_SOURCE, // such as an STM or ITM, which traces no instructions
};

struct device {
    enum device_kind kind;
    const char *name;
    const char *file_name;
    enum core_profile profile;    // of a core
    int32_t cpu;                  // of a core or unit, once it is known; until then -1
    struct trace_unit unit;       // of a source; another kind of source has only a trace ID
    const char *missing_register; // without which the unit's trace cannot be decoded
};

/** Also appends the device's dumps to the reader's snapshot. */
MUST_CHECK struct error *device_read(const struct snapshot_reader *reader,
                                     const struct ini_file *file, struct device *device);
