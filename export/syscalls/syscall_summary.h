// `trace --summary`, for people and for programs. The summary must be sorted.
#pragma once

#include "analysis/syscalls/summary.h"
#include "export/style.h"

/** What the counts leave out. */
struct summary_losses {
    uint64_t lost_events;
    uint64_t malformed_events;
    bool is_cut_off; // of a capture
};

void call_summary_write_text(const struct call_summary *summary,
                             const struct summary_losses *losses, const struct style *style,
                             struct output *output);

void call_summary_write_json(const struct call_summary *summary,
                             const struct summary_losses *losses, struct output *output);
