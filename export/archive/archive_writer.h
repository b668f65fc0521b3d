// Writes an archive: a manifest, and then the items of a plan. The same plan gives the same bytes.
#pragma once

#include "auxtrace/tarball.h"
#include "export/archive/archive_plan.h"

/** Finishes @tarball, called @name, and gives its @size. Fails if it could not be opened again. */
MUST_CHECK struct error *archive_write(const struct archive_plan *plan, struct tarball *tarball,
                                       const char *name, uint64_t *size);
