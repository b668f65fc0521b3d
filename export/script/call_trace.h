// Calls, and perhaps returns, as indented lines: `script --call-trace` and `--call-ret-trace`.
#pragma once

#include "analysis/stacks/stacks.h"
#include "export/script/sample_text.h"
#include "timeline/filter.h"

struct call_trace {
    struct sample_printer *printer; // for the start of each line
    const struct filter *filter;
    const name_list *graph_functions; // if there are any, only what runs under them is shown
    size_t max_depth;                 // 0: any
    bool shows_returns;

    uint64_t time; // the caller keeps it at that of the sample in hand
    bool has_printed;
    VEC(size_t) graph_depths; // by thread: the depth of the outermost graph function, or 0
};

struct stack_listener call_trace_listener(struct call_trace *trace);
void call_trace_free(struct call_trace *trace);
