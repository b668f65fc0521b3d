// One run of a command: its options, its capture and timeline, and what it says at the end.
#pragma once

#include "analysis/sums/saved_counts.h"
#include "cmd/shared_options.h"
#include "cmd/terminal.h"
#include "export/archive/unpacked_inputs.h"
#include "timeline/timeline.h"

enum exit_status {
    STATUS_DONE = 0, // even with gaps
    STATUS_NO_ANSWER = 1,
    STATUS_FAILED = 2, // wrong usage, or input that cannot be read
};

struct session {
    const char *command_name;
    struct options options;
    VEC(const char *) operands;
    struct output *output;
    struct style style;
    enum exit_status status;

    struct capture *capture;
    struct timeline *timeline;
    struct saved_counts *saved; // if the input is a counts file, which has no timeline
    bool skips_trace;
    bool takes_shortcuts; // its counts need no tally of what the filters leave out
    bool needs_order;
    struct progress_bar progress;
    char *default_buildid_dir;
    struct unpacked_inputs unpacked;
};

/** Points the options at the contents of any archives among them. Opening the capture does so. */
MUST_CHECK struct error *session_unpack(struct session *session);

/** Opens a capture or a counts file, for a command that needs only session_gather_counts(). */
MUST_CHECK struct error *session_open_input(struct session *session);

/** The same, but refuses a counts file. */
MUST_CHECK struct error *session_open_capture(struct session *session);

/** If the input is a counts file, an error that says that @what needs a capture. */
MUST_CHECK struct error *session_refuse_counts_file(const struct session *session,
                                                    const char *what);

/** Decodes the open capture, or reads the open counts file. Call it once. */
MUST_CHECK struct error *session_gather_counts(struct session *session,
                                               const struct counts_options *needs,
                                               struct counts *counts);

/** What was decoded and lost, for either kind of input. */
const struct tally *session_tally(const struct session *session);

/** Opens the timeline, adding to @wanted what the command line says. */
MUST_CHECK struct error *session_open_timeline(struct session *session,
                                               struct timeline_options wanted);

/** Says on standard error what is wrong with the capture as a file. */
void session_warn_of_capture(const struct session *session);

/** For a view of stacks: says which binaries' functions go by addresses, and how to name them. */
MUST_CHECK struct error *session_warn_of_stripped(struct session *session);

/** Ends the output, and then says what was lost. @has_answer: anything passed the filters. */
MUST_CHECK struct error *session_close(struct session *session, bool has_answer);

/** As session_close(), for a command whose output has said all but the count of gaps. */
MUST_CHECK struct error *session_close_briefly(struct session *session);

void session_free(struct session *session);
