#include "export/inject/inject.h"
#include "base/output_file.h"
#include "cmd/command.h"

#include <fcntl.h>
#include <unistd.h>

struct inject_settings {
    const char *output_path;
    bool strips;
};

static const struct option_spec inject_specs[] = {
    {'o', "output", "FILE", "the perf.data file to write", SETS(inject_settings, output_path)},
    {0, "strip", NULL, "leave out recorded samples and context switches",
     SETS(inject_settings, strips)},
};

static struct error *check_usage(const struct options *options, const char *output_path)
{
    if (!output_path)
        return error_new(ERROR_USAGE, "inject needs -o FILE, the perf.data file to write");
    if (options->itrace.wants_gaps)
        return error_new(ERROR_USAGE, "--itrace: inject has no sample for a gap, so leave out e; "
                                      "`etmscope script --itrace=e` lists the gaps");
    if (options_would_lose_input(options, output_path))
        return error_new(ERROR_USAGE,
                         "-o %s would write over the capture, and its trace would be lost; name "
                         "another file",
                         output_path);
    return NULL;
}

static struct error *write_stream(struct session *session, struct injection *injection,
                                  FILE *stream, const char *name)
{
    struct itrace itrace = *injection->itrace;
    itrace.wants_event_ends = itrace.stack_depth > 0;
    AUTO(sampler_free) struct sampler *sampler = NULL;
    TRY(sampler_new(session->timeline, &itrace, &sampler));
    AUTO(perf_writer_free) struct perf_writer *writer = NULL;
    TRY(perf_writer_new(stream, name, PERF_FORM_FILE, &writer));
    return injection_write(injection, session->capture, sampler, writer);
}

static struct error *write_file(struct session *session, struct injection *injection,
                                struct output_file *file)
{
    int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0); // closing the stream must leave the file open
    FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (!stream) {
        struct error *error = error_from_errno("cannot write %s", file->name);
        if (fd >= 0)
            close(fd);
        return error;
    }
    struct error *error = write_stream(session, injection, stream, file->name);
    if (fclose(stream) != 0 && !error)
        error = error_from_errno("cannot write %s", file->name);
    return error ? error : output_file_commit(file);
}

static struct error *inject(struct session *session, struct injection *injection, const char *path)
{
    AUTO(output_file_free) struct output_file *file = NULL;
    TRY(output_file_open(path, &file));
    if (file->is_direct)
        return error_new(ERROR_USAGE,
                         "inject cannot write to %s, because a perf.data's header is written "
                         "last; give -o an ordinary file",
                         file->name);

    session->options.capture.on_record = injection_observe;
    session->options.capture.record_context = injection;
    TRY(session_open_capture(session));
    session_warn_of_capture(session);
    TRY(session_open_timeline(session,
                              (struct timeline_options){.skips_recorded = injection->strips}));
    TRY(write_file(session, injection, file));
    return session_close(session, injection->sample_count > 0);
}

static struct error *run_inject(struct session *session, void *opaque_settings)
{
    const struct inject_settings *settings = opaque_settings;
    TRY(check_usage(&session->options, settings->output_path));
    struct injection injection = {
        .itrace = &session->options.itrace,
        .filter = &session->options.filter,
        .strips = settings->strips,
    };
    struct error *error = inject(session, &injection, settings->output_path);
    injection_free(&injection);
    return error;
}

const struct command inject_command = {
    .name = "inject",
    .summary = "write a perf.data file with samples in place of the trace",
    .description =
        "Writes the samples that `etmscope script` would print, with the capture's threads, maps\n"
        "and build-ids, as a file that perf 6.1 and later read without a trace decoder.\n"
        "`etmscope script --help` lists the letters of --itrace; the default is b.\n",
    .examples = "  etmscope inject --itrace=b -o branches.data\n"
                "  etmscope inject --itrace=i1000il64 --strip -o stacks.data\n",
    .shared_groups = OPTIONS_COMMON | OPTIONS_FILTERS,
    .own_options = OPTION_GROUP("Options", inject_specs),
    .settings_size = sizeof(struct inject_settings),
    .run = run_inject,
};
