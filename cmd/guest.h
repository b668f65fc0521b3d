// What the files of `guest` share.
#pragma once

#include "cmd/command.h"
#include "export/reports/guest_answer.h"

enum guest_format {
    GUEST_TEXT,
    GUEST_JSON
};

/** Zero means not given. */
struct guest_settings {
    uint64_t from;
    const char *until;
    unsigned format;
    uint64_t timeout_seconds;
    uint64_t cid;
    uint64_t port;
};

/** A zeroed one is empty. */
struct guest_findings {
    struct guest_search search;
    struct vcpus vcpus;
};

static inline const char *guest_goal(const struct guest_settings *settings)
{
    return settings->until ? settings->until : GUEST_EXIT_EVENT;
}

/** Writes the answer, or says why there is none, and sets the session's status. */
MUST_CHECK struct error *guest_tell(struct session *session, const struct guest_settings *settings,
                                    const struct guest_answer *answer);

/** Searches the running machine. */
MUST_CHECK struct error *guest_search_live(struct session *session,
                                           const struct guest_settings *settings,
                                           struct guest_findings *findings);
