// simpleperf's feature section about the files that a recording met: where the code of each lies,
// and the symbols that had samples. A damaged entry ends the list.
#pragma once

#include "auxtrace/perf_file.h"

enum simpleperf_file_type {
    SIMPLEPERF_KERNEL,
    SIMPLEPERF_MODULE,
    SIMPLEPERF_ELF,
};

/** Its texts, which have no NUL, are valid during the visit. */
struct simpleperf_file {
    struct cursor path;
    uint64_t type;
    uint64_t link_address; // of some code
    uint64_t offset;       // of that code: in the file, or for a module in its memory
    struct cursor unread;  // for simpleperf_file_next_symbol()
};

struct simpleperf_symbol {
    uint64_t link_address;
    uint64_t size;
    struct cursor name;
};

typedef struct error *simpleperf_file_visitor_fn(void *context, struct simpleperf_file *file);

MUST_CHECK struct error *simpleperf_files_visit(const struct perf_file *file,
                                                simpleperf_file_visitor_fn *visit, void *context);

bool simpleperf_file_next_symbol(struct simpleperf_file *file, struct simpleperf_symbol *symbol);
