// The named values that go with an instant in a Perfetto trace: above all a tracepoint's fields.
#pragma once

#include "tracepoint/formats.h"

enum {
    MAX_ARGUMENTS = 32,
    ARGUMENT_NAME_SIZE = 48,
    ARGUMENT_TEXT_SIZE = 256
};

enum argument_kind {
    ARGUMENT_UNSIGNED,
    ARGUMENT_SIGNED,
    ARGUMENT_ADDRESS,
    ARGUMENT_TEXT
};

/** Both strings are cut to fit, and not escaped. */
struct perfetto_argument {
    char name[ARGUMENT_NAME_SIZE];
    enum argument_kind kind;
    uint64_t number; // a signed one is extended to 64 bits
    char text[ARGUMENT_TEXT_SIZE];
};

/**
 * Fills @arguments from a payload of format @id, and returns how many it filled. An array `args`
 * gives `args_0`, `args_1` and so on. The fields that all tracepoints have are left out, and so are
 * those that are neither numbers nor text, or not within the payload.
 */
size_t perfetto_arguments_of_tracepoint(struct tracepoint_formats *formats, uint64_t id,
                                        struct cursor payload,
                                        struct perfetto_argument arguments[MAX_ARGUMENTS]);
