// Cells of a CSV file.
#pragma once

#include "base/output.h"

/** A name from a capture, quoted if need be, and never a formula. */
void csv_write_name(const char *name, struct output *output);
