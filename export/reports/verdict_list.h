// The verdicts of `check`: for people, for programs, or for a CI server.
#pragma once

#include "analysis/gate/verdicts.h"
#include "export/style.h"

void verdicts_write_text(const struct verdicts *verdicts, const struct style *style,
                         struct output *output);
void verdicts_write_json(const struct verdicts *verdicts, struct output *output);

/** One test suite called @suite, with a case for each verdict. Valid XML whatever the names. */
void verdicts_write_junit(const struct verdicts *verdicts, const char *suite,
                          struct output *output);
