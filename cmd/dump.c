#include "cmd/command.h"
#include "export/range_text.h"

#include <unistd.h>

struct dump_settings {
    bool wants_ranges;
};

static const struct option_spec dump_specs[] = {
    {0, "ranges", NULL, "the instructions that ran, a range a line",
     SETS(dump_settings, wants_ranges)},
};

static struct error *dump_ranges(struct session *session)
{
    TRY(session_open_capture(session));
    session_warn_of_capture(session);
    session->progress.is_enabled &= !isatty(STDOUT_FILENO);
    TRY(session_open_timeline(session, (struct timeline_options){.skips_recorded = true}));
    bool has_printed = false;
    while (!session->output->failure) {
        const struct event *event;
        TRY(timeline_next(session->timeline, &event));
        if (!event)
            break;
        has_printed |= range_text_write(session->output, &session->options.filter, event);
    }
    return session_close(session, has_printed);
}

static struct error *run_dump(struct session *session, void *opaque_settings)
{
    const struct dump_settings *settings = opaque_settings;
    if (!settings->wants_ranges)
        return error_new(ERROR_USAGE, "dump needs --ranges");
    return dump_ranges(session);
}

const struct command dump_command = {
    .name = "dump",
    .summary = "list a capture's ranges",
    .description = "Lists what a capture holds. A line of --ranges is\n"
                   "  TRACE_ID START END COUNT ISA ENDING tid=TID cpu=CPU\n"
                   "where END is exclusive. Exceptions and gaps are lines that begin with #.\n",
    .examples = "  etmscope dump --ranges --cpu 2\n",
    .shared_groups = OPTIONS_COMMON | OPTIONS_FILTERS,
    .own_options = OPTION_GROUP("Options", dump_specs),
    .settings_size = sizeof(struct dump_settings),
    .run = run_dump,
};
