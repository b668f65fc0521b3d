// Inclusive counts as a table. Text and JSON also give each function's callers and callees.
#pragma once

#include "analysis/stacks/children.h"
#include "export/style.h"

void children_write_text(const struct children_report *report, const struct style *style,
                         struct output *output);
void children_write_csv(const struct children_report *report, struct output *output);
void children_write_json(const struct children_report *report, const struct capture *capture,
                         const struct tally *tally, struct output *output);
