// Checks the options that name cgroups against what a capture knows of them.
#pragma once

#include "cmd/session.h"

/** Fails, naming @option and how to record them, unless the open capture has cgroups. */
MUST_CHECK struct error *session_require_cgroups(const struct session *session, const char *option);

/** As above, if there is a --cgroup filter. Warns of each name in it that no thread was in. */
MUST_CHECK struct error *session_check_cgroup_filter(const struct session *session);
