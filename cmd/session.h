// One run of a command: its options, its capture and timeline, and what it says at the end.
#pragma once

#include "cmd/shared_options.h"
#include "cmd/terminal.h"
#include "cmd/unpacked_inputs.h"
#include "timeline/timeline.h"

enum exit_status {
    STATUS_DONE = 0, // even with gaps
    STATUS_NO_ANSWER = 1,
    STATUS_FAILED = 2, // wrong usage, or input that cannot be read
};

struct session {
    struct options options;
    VEC(const char *) operands;
    struct output *output;
    struct style style;
    enum exit_status status;

    struct capture *capture;
    struct timeline *timeline;
    bool skips_trace;
    bool needs_order;
    struct progress_bar progress;
    char *default_buildid_dir;
    struct unpacked_inputs unpacked;
};

/** Points the options at the contents of any archives among them. Opening the capture does so. */
MUST_CHECK struct error *session_unpack(struct session *session);

MUST_CHECK struct error *session_open_capture(struct session *session);

/** Opens the timeline, adding to @wanted what the command line says. */
MUST_CHECK struct error *session_open_timeline(struct session *session,
                                               struct timeline_options wanted);

/** Says on standard error what is wrong with the capture as a file. */
void session_warn_of_capture(const struct session *session);

/** Ends the output, and then says what was lost. @has_answer: anything passed the filters. */
MUST_CHECK struct error *session_close(struct session *session, bool has_answer);

/** As session_close(), for a command whose output has said all but the count of gaps. */
MUST_CHECK struct error *session_close_briefly(struct session *session);

void session_free(struct session *session);
