// perf's TRACING_DATA as a container: takes it apart, puts it together, and joins two into one.
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/packer.h"

struct format_text {
    const char *system;
    struct cursor text;
};

typedef VEC(struct format_text) format_text_list;

/** The parts are borrowed. A zeroed one is empty. */
struct tracing_data {
    int long_size;
    int page_size;
    struct cursor header_page;
    struct cursor header_event;
    format_text_list formats;
    struct cursor kallsyms;
    struct cursor printk_formats;
};

/** Keeps what comes before any damage, and sets @is_whole. The caller frees @data in any case. */
MUST_CHECK struct error *tracing_data_split(struct cursor bytes, struct tracing_data *data,
                                            bool *is_whole);

void tracing_data_pack(const struct tracing_data *data, struct packer *bytes);

/**
 * Adds to the TRACING_DATA in @bytes, which may be empty, all that is in @other. If the two have
 * different formats under one ID, as those of two kernels may, it only sets @clashes.
 */
MUST_CHECK struct error *tracing_data_join(byte_vec *bytes, struct cursor other, bool *clashes);

void tracing_data_free(struct tracing_data *data);
