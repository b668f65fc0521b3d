// A report as a table: for people, for spreadsheets, or for programs.
#pragma once

#include "analysis/report.h"
#include "export/style.h"

void report_write_text(const struct report *report, const struct style *style,
                       struct output *output);
void report_write_csv(const struct report *report, struct output *output);

/** Includes the gaps of @tally, so that a program need not read standard error. */
void report_write_json(const struct report *report, const struct tally *tally,
                       struct output *output);
