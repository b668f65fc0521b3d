#include "analysis/advice/diagnosis.h"
#include "cmd/command.h"
#include "export/dump/packet_text.h"
#include "export/dump/range_text.h"
#include "export/dump/record_text.h"
#include "timeline/snapshot_capture.h"

#include <unistd.h>

struct dump_settings {
    bool wants_records;
    bool wants_packets;
    bool wants_ranges;
};

static const struct option_spec dump_specs[] = {
    {0, "records", NULL, "a perf.data file's events, features and records",
     SETS(dump_settings, wants_records)},
    {0, "packets", NULL, "the packets of the trace; needs no binaries",
     SETS(dump_settings, wants_packets)},
    {0, "ranges", NULL, "the instructions that ran, a range a line",
     SETS(dump_settings, wants_ranges)},
};

static struct error *dump_records(struct session *session)
{
    const struct options *options = &session->options;
    if (!filter_is_empty(&options->filter) || options->time_ranges)
        return error_new(ERROR_USAGE, "dump --records lists every record, and takes no filter");
    TRY(options_require_one_input(options, "what dump --records lists"));
    TRY(session_unpack(session));
    const struct capture_options *input = &options->capture;
    if (snapshot_capture_is_wanted(input))
        return error_new(
            ERROR_USAGE,
            "%s is a snapshot or a bare buffer, which has no records; try --packets or --ranges",
            input->name ? input->name : input->path);

    note_list notes = {0};
    struct perf_file *file = NULL;
    struct error *error =
        perf_file_open_as(input->path, input->name, input->temp_dir, &notes, &file);
    if (!error)
        error = record_text_write(session->output, file);
    if (!error)
        error = output_flush(session->output);
    perf_file_free(file);
    if (!options->is_quiet)
        terminal_say_all("warning", &notes);
    notes_free(&notes);
    return error;
}

static void explain_no_packets(const struct capture *capture)
{
    note_list notes = {0};
    if (capture->streams.count)
        notes_add(&notes, "nothing passes --cpu; without it there are %zu streams",
                  capture->streams.count);
    else
        diagnose_emptiness(capture, &(struct tally){0}, &notes);
    terminal_say_all(NULL, &notes);
}

static struct error *dump_packets(struct session *session)
{
    struct filter others = session->options.filter;
    others.cpus.count = 0;
    if (!filter_is_empty(&others) || session->options.time_ranges)
        return error_new(ERROR_USAGE, "dump --packets takes no filter but --cpu, since threads, "
                                      "code and times come from decoding; try --ranges");
    TRY(session_open_capture(session));
    session_warn_of_capture(session);
    const struct capture *capture = session->capture;
    if (capture->trace_error)
        return error_new(capture->trace_error->code, "%s", capture->trace_error->message);

    size_t stream_count;
    TRY(packet_text_write(session->output, capture, &session->options.filter, &stream_count));
    if (stream_count == 0)
        explain_no_packets(capture);
    return NULL;
}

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
    if (settings->wants_records + settings->wants_packets + settings->wants_ranges != 1)
        return error_new(ERROR_USAGE,
                         "dump needs one of --records (what the file holds), --packets (the trace "
                         "as it was sent) and --ranges (the instructions that ran)");
    if (settings->wants_records)
        return dump_records(session);
    return settings->wants_packets ? dump_packets(session) : dump_ranges(session);
}

const struct command dump_command = {
    .name = "dump",
    .summary = "list a capture's records, packets or ranges",
    .description =
        "Lists what a capture holds, at one of three levels. The lines of each are\n"
        "  --records  OFFSET TYPE [ORIGIN] FIELDS\n"
        "  --packets  TRACE_ID cpu=CPU OFFSET [BYTES] MEANING\n"
        "  --ranges   TRACE_ID START END COUNT ISA ENDING tid=TID cpu=CPU\n"
        "where END is exclusive. Other lines, such as those of gaps, begin with # or a blank.\n"
        "All filters apply to --ranges, and --cpu also to --packets.\n",
    .examples = "  etmscope dump --records -i perf.data\n"
                "  etmscope dump --packets --cpu 2\n"
                "  etmscope dump --ranges --tid 4711\n",
    .shared_groups = OPTIONS_COMMON | OPTIONS_FILTERS,
    .own_options = OPTION_GROUP("Options", dump_specs),
    .settings_size = sizeof(struct dump_settings),
    .run = run_dump,
};
