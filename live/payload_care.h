// What a recorder must do to a payload before it keeps it: note the kernel functions that it points
// to, whose names only this boot knows, and take out the data that a process wrote.
#pragma once

#include "live/controller.h"

struct payload_care {
    struct tracepoint_formats *formats;
    VEC(struct format_needs) needs; // for each attr
    struct table addresses;
    bool lacks_memory;
    byte_vec copy;
};

/** Takes over the naming of functions in the consumer's formats. @care must not move. */
MUST_CHECK struct error *payload_care_init(struct payload_care *care,
                                           const struct consumer *consumer, bool keeps_user_data);

/** May point @payload at a copy, which is valid until the next call. */
MUST_CHECK struct error *payload_care_apply(struct payload_care *care, const struct perf_attr *attr,
                                            struct cursor *payload);

/** Appends lines of kallsyms for the functions that were noted. */
void payload_care_pack_functions(const struct payload_care *care, struct packer *lines);

void payload_care_free(struct payload_care *care);

struct format_needs {
    bool shows_functions;
    size_t user_data_offset; // of the field that says where it is; 0 if there is none to take out
};
