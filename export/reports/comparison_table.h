// A comparison as a table: for people, for spreadsheets, or for programs.
#pragma once

#include "analysis/comparison.h"
#include "export/style.h"

void comparison_write_text(const struct comparison *comparison, const struct style *style,
                           struct output *output);
void comparison_write_csv(const struct comparison *comparison, struct output *output);

/** Includes what each side lost, so that a program need not read standard error. */
void comparison_write_json(const struct comparison *comparison, const struct losses *before,
                           const struct losses *after, struct output *output);
