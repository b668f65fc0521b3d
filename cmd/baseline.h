// What `check` and `report --baseline` share: measuring the capture, and reading the baseline.
#pragma once

#include "analysis/measurement.h"
#include "cmd/session.h"

/** Opens and decodes the session's capture. The caller frees both results, even after an error. */
MUST_CHECK struct error *session_measure(struct session *session, struct counts *counts,
                                         struct measurement *measurement);

/**
 * Reads a JSON report, or measures a capture or archive with the session's options. Call it before
 * the session opens its own capture, which points those options into its own archive.
 */
MUST_CHECK struct error *baseline_read(const struct session *session, const char *path,
                                       bool wants_symbols, struct measurement *baseline);
