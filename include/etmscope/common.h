// What all of the API shares: errors, ranges, exceptions and the reasons for gaps.
#ifndef ETMSCOPE_COMMON_H
#define ETMSCOPE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define ETMSCOPE_API extern "C" __attribute__((visibility("default")))
#else
#define ETMSCOPE_API __attribute__((visibility("default")))
#endif

// The release of these headers.
#define ETMSCOPE_VERSION_MAJOR 0
#define ETMSCOPE_VERSION_MINOR 1
#define ETMSCOPE_VERSION_PATCH 0

/** The release of the library that is running, such as "0.1.0". */
ETMSCOPE_API const char *etmscope_version(void);

/**
 * A function that can fail returns NULL, or one of these for the caller to free. With an error, the
 * handle, event or step that it was to give is NULL.
 */
struct etmscope_error;

enum etmscope_failure {
    ETMSCOPE_ERROR_NO_MEMORY = 1,
    ETMSCOPE_ERROR_SYSTEM = 2,      // the operating system refused
    ETMSCOPE_ERROR_FORMAT = 3,      // the input is not what it should be
    ETMSCOPE_ERROR_UNSUPPORTED = 4, // the input or an option is of a kind that this release lacks
    ETMSCOPE_ERROR_USAGE = 5,       // the caller asked for something impossible
};

ETMSCOPE_API enum etmscope_failure etmscope_error_code(const struct etmscope_error *error);

/**
 * The cause and the remedy, for people: any release may reword it. It names an option as the
 * program spells it, as in --symfs, and lasts until the error is freed.
 */
ETMSCOPE_API const char *etmscope_error_message(const struct etmscope_error *error);

/** Like every function here that frees, it accepts NULL. */
ETMSCOPE_API void etmscope_error_free(struct etmscope_error *error);

enum etmscope_engine {
    ETMSCOPE_ENGINE_AUTO = 0,    // the fast one wherever it applies
    ETMSCOPE_ENGINE_FAST = 1,    // ETMv4 and ETE only
    ETMSCOPE_ENGINE_OPENCSD = 2, // OpenCSD's full decoder
};

enum etmscope_isa {
    ETMSCOPE_ISA_A64 = 0,
    ETMSCOPE_ISA_A32 = 1,
    ETMSCOPE_ISA_T32 = 2,
};

/** What a range's last instruction is. */
enum etmscope_exit {
    ETMSCOPE_EXIT_PLAIN = 0,    // no branch: an exception came next, or the code ended
    ETMSCOPE_EXIT_WAYPOINT = 1, // traced like a branch, but goes straight on, as ISB does
    ETMSCOPE_EXIT_JUMP = 2,
    ETMSCOPE_EXIT_CALL = 3,
    ETMSCOPE_EXIT_INDIRECT_JUMP = 4,
    ETMSCOPE_EXIT_INDIRECT_CALL = 5,
    ETMSCOPE_EXIT_RETURN = 6,
    ETMSCOPE_EXIT_EXCEPTION_RETURN = 7,
};

/** Instructions that ran one after another. Ranges come in arrays, so the size never changes. */
struct etmscope_range {
    uint64_t start;
    uint32_t size; // in bytes
    uint32_t instructions;
    uint8_t isa;       // an etmscope_isa
    uint8_t exit;      // an etmscope_exit
    uint8_t last_size; // of the last instruction, in bytes
    bool is_taken;     // it ends in a branch that was taken, to the start of whatever comes next
    bool is_conditional;
    uint8_t reserved[3];
};

/** The same for every protocol and profile. */
enum etmscope_exception {
    ETMSCOPE_EXCEPTION_OTHER = 0,
    ETMSCOPE_EXCEPTION_SYSTEM_CALL = 1,
    ETMSCOPE_EXCEPTION_INTERRUPT = 2,
    ETMSCOPE_EXCEPTION_FAULT = 3, // or trap, or a call to the hypervisor
};

/** Why trace or code is missing. That is a result, not an error: decoding goes on after it. */
enum etmscope_gap {
    ETMSCOPE_GAP_NONE = 0,
    ETMSCOPE_GAP_OVERFLOW = 1,       // the trace unit made trace faster than it could send it
    ETMSCOPE_GAP_LOST_DATA = 2,      // a buffer wrapped, filled up, or is not in the file
    ETMSCOPE_GAP_BAD_PACKET = 3,     // the bytes are not valid trace
    ETMSCOPE_GAP_UNSYNCED = 4,       // bytes before the first sync point
    ETMSCOPE_GAP_UNKNOWN_ID = 5,     // frames under a trace ID that no CPU has
    ETMSCOPE_GAP_MISSING_CODE = 6,   // no bytes are known for an address that ran
    ETMSCOPE_GAP_WRONG_CODE = 7,     // the bytes at hand are not those that ran
    ETMSCOPE_GAP_AMBIGUOUS_CODE = 8, // an address held two codes, and no time tells which ran
    ETMSCOPE_GAP_UNKNOWN_PATH = 9,   // the trace does not say where execution was
};

/** As the program prints it, such as "missing-code"; "unknown" for a number that is no reason. */
ETMSCOPE_API const char *etmscope_gap_name(uint32_t reason);

#endif
