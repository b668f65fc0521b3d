// The costs of one function's calls: their spread, and the slowest.
#pragma once

#include "analysis/stacks/call_costs.h"
#include "export/style.h"

/** @clock says whether the calls have start times, and why they have no durations. */
void call_costs_write_text(const struct call_costs *costs, const struct clock *clock,
                           const struct style *style, struct output *output);
void call_costs_write_csv(const struct call_costs *costs, const struct clock *clock,
                          struct output *output);
void call_costs_write_json(const struct call_costs *costs, const struct capture *capture,
                           const struct timeline *timeline, struct output *output);
