// A trace unit's settings, from registers and core types as snapshots and users name them.
#pragma once

#include "base/trace_unit.h"

enum trace_register {
    REGISTER_TRCCONFIGR,
    REGISTER_TRCTRACEIDR,
    REGISTER_TRCIDR0,
    REGISTER_TRCIDR1,
    REGISTER_TRCIDR2,
    REGISTER_TRCIDR8,
    REGISTER_TRCDEVARCH,
    REGISTER_ETMCR, // from here on, those of ETMv3 and PTM
    REGISTER_ETMTRACEIDR,
    REGISTER_ETMIDR,
    REGISTER_ETMCCER,
    REGISTER_COUNT,
};

/** A zeroed set is empty. */
struct register_set {
    uint32_t values[REGISTER_COUNT];
    bool is_given[REGISTER_COUNT];
};

/** Whether @key is @name in any letter case, perhaps with a suffix as in TRCIDR0(0x078). */
bool register_key_is(const char *key, const char *name);

/** The register that @key names, or REGISTER_COUNT for one that decoding does not need. */
enum trace_register register_find(const char *key);

const char *register_name(enum trace_register which);

/** The first register that a snapshot must give for @protocol and @set lacks, or NULL. */
const char *register_set_missing(const struct register_set *set, enum trace_protocol protocol);

/** A unit of CPU 0. Registers that @set lacks get the values of a common unit of @protocol. */
struct trace_unit register_set_unit(const struct register_set *set, enum trace_protocol protocol);

/** For a type such as Cortex-M55 or ARMv8.3-A. False, and PROFILE_A, if it names no profile. */
bool core_profile_find(const char *type, enum core_profile *profile);

/** A whole number as C writes it, such as 4096 or 0x1000. False for anything else. */
bool c_number_parse(const char *text, uint64_t *number);
