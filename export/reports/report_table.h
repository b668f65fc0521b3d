// A report as a table: for people, for spreadsheets, or for programs.
#pragma once

#include "analysis/guests/vcpus.h"
#include "analysis/report.h"
#include "export/style.h"

void report_write_text(const struct report *report, const struct style *style,
                       struct output *output);
void report_write_csv(const struct report *report, struct output *output);

/** Includes the losses and the filters, so that a program knows what the counts leave out. */
void report_write_json(const struct report *report, const struct capture *capture,
                       const struct tally *tally, const struct filter *filter,
                       const struct vcpus *vcpus, struct output *output);
