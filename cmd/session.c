#include "cmd/session.h"

#include "analysis/advice/debug_advice.h"
#include "analysis/advice/diagnosis.h"
#include "analysis/advice/name_advice.h"
#include "analysis/advice/remedies.h"
#include "base/text.h"
#include "cmd/cgroup_options.h"
#include "cmd/lists.h"
#include "cmd/member_names.h"
#include "cmd/private_folder.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

struct error *session_unpack(struct session *session)
{
    struct options *options = &session->options;
    options->capture.temp_dir = getenv("TMPDIR");
    options->capture.search.symdirs = options->symdirs.items;
    options->capture.search.symdir_count = options->symdirs.count;
    struct unpacked_inputs *unpacked = &session->unpacked;
    AUTO(error_free)
    struct error *error = unpacked_inputs_make(unpacked, private_folder_new, &options->capture);
    for (size_t role = 0; role < UNPACKED_ROLE_COUNT; role++) {
        const struct unpacked_archive *archive = &unpacked->archives[role];
        if (archive->folder)
            TRY(member_names_add(archive->folder, archive->name));
    }
    if (!options->is_quiet)
        terminal_say_all("warning", &unpacked->notes);
    return TAKE(error);
}

struct error *session_open_input(struct session *session)
{
    TRY(session_unpack(session));
    struct options *options = &session->options;
    struct search_paths *search = &options->capture.search;
    const char *home = getenv("HOME");
    if (!search->buildid_dir && home) {
        TRY_ALLOC(asprintf(&session->default_buildid_dir, "%s/.debug", home) >= 0);
        search->buildid_dir = session->default_buildid_dir;
        search->buildid_dir_is_default = true;
    }
    const char *servers = getenv("DEBUGINFOD_URLS");
    search->uses_debuginfod = servers && *servers;

    const char *path = options->capture.path;
    if (strcmp(path, "-") != 0 && access(path, F_OK) != 0)
        return error_from_errno(
            "cannot find the capture (-i names it; `perf record -e cs_etm//u` makes one): %s",
            path);
    if (options_name_counts_file(options)) {
        TRY(options_require_one_input(options, "a counts file"));
        return saved_counts_open(&options->capture, &session->capture, &session->saved);
    }
    if (!options->is_quiet)
        session->progress = progress_bar_start();
    return capture_open(&options->capture, &session->capture);
}

struct error *session_refuse_counts_file(const struct session *session, const char *what)
{
    if (!options_name_counts_file(&session->options))
        return NULL;
    return error_new(ERROR_USAGE,
                     "%s needs a capture, and %s is a counts file: it keeps counts by comm, "
                     "cgroup, dso and address, but no PID, TID, CPU, time or order of events",
                     what, session->options.capture.path);
}

struct error *session_open_capture(struct session *session)
{
    TRY(session_refuse_counts_file(session, session->command_name));
    return session_open_input(session);
}

static unsigned usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

static struct error *apply_time_filter(struct session *session)
{
    const struct capture *capture = session->capture;
    struct options *options = &session->options;
    if (!options->time_ranges)
        return NULL;
    if (!capture->is_timed)
        return error_new(ERROR_USAGE, "--time: the capture has no times; %s",
                         remedy_for_no_times(capture));
    if (options->itrace.timestamps == TIMESTAMPS_IGNORED)
        return error_new(ERROR_USAGE, "--time: --itrace=Z leaves the samples without times");
    return parse_time_ranges(options->time_ranges,
                             (struct interval){capture->first_time, capture->last_time},
                             &options->filter.times);
}

struct error *session_open_timeline(struct session *session, struct timeline_options wanted)
{
    const struct options *options = &session->options;
    TRY(session_refuse_counts_file(session, session->command_name));
    TRY(apply_time_filter(session));
    TRY(session_check_cgroup_filter(session));
    session->needs_order = !wanted.is_unordered;
    session->skips_trace = wanted.skips_trace;
    wanted.engine = options->engine;
    wanted.timestamps = options->itrace.timestamps;
    wanted.thread_count = options->thread_count ? options->thread_count : usable_cores();
    wanted.is_unordered &= !options->time_ranges;
    wanted.on_progress = progress_bar_update;
    wanted.progress_context = &session->progress;
    return timeline_open(session->capture, &wanted, &session->timeline);
}

/** The first filter that a counts file has nothing to apply to, or NULL. */
static const char *filter_needing_capture(const struct options *options)
{
    if (options->filter.pids.count)
        return "--pid";
    if (options->filter.tids.count)
        return "--tid";
    if (options->filter.cpus.count)
        return "--cpu";
    return options->time_ranges ? "--time" : NULL;
}

static struct error *gather_saved_counts(struct session *session,
                                         const struct counts_options *needs, struct counts *counts)
{
    const char *filter = filter_needing_capture(&session->options);
    if (filter)
        TRY(session_refuse_counts_file(session, filter));
    if (session->options.filter.cgroups.count)
        TRY(session_require_cgroups(session, "--cgroup"));
    return saved_counts_gather(session->saved, needs, counts);
}

struct error *session_gather_counts(struct session *session, const struct counts_options *needs,
                                    struct counts *counts)
{
    if (session->saved)
        return gather_saved_counts(session, needs, counts);
    struct timeline_options wanted = {
        .skips_recorded = true,
        .is_unordered = true,
        .filter = session->takes_shortcuts ? needs->filter : NULL,
        .past = PAST_OF_NONE,
    };
    TRY(session_open_timeline(session, wanted));
    TRY(counts_gather(counts, session->timeline, needs));
    progress_bar_erase(&session->progress);
    return NULL;
}

const struct tally *session_tally(const struct session *session)
{
    return session->saved ? &session->saved->tally : timeline_tally(session->timeline);
}

void session_warn_of_capture(const struct session *session)
{
    if (session->options.is_quiet)
        return;
    VEC_FOR (note, &session->capture->notes)
        terminal_say("warning", *note);
}

struct error *session_warn_of_stripped(struct session *session)
{
    if (session->options.is_quiet)
        return NULL;
    progress_bar_erase(&session->progress);
    TRY(output_flush(session->output));
    note_list notes = {0};
    VEC_FOR (image, &session->capture->machine->images.images) {
        if ((*image)->was_decoded && filter_passes_image(&session->options.filter, *image))
            advise_on_symbols(*image, &notes);
    }
    terminal_say_all("warning", &notes);
    return NULL;
}

static void say_files_used(const struct session *session)
{
    note_list notes = {0};
    VEC_FOR (entry, &session->capture->machine->images.images) {
        struct image *image = *entry;
        const struct elf_file *file = image->has_read_code ? image_code(image)->finding.file : NULL;
        if (image->side_file || (file && image->code.is_from_kcore))
            notes_add(&notes, "%s is read from %s", image->identity.name,
                      file ? file->path : image->side_file);
        else if (file)
            notes_add(&notes, "%s is read from %s (%s)", image->identity.name, file->path,
                      image->identity.build_id.size ? "its build-id matches"
                                                    : "no build-id was recorded to check it by");
        terminal_say_all(NULL, &notes);
    }
}

struct error *session_close_briefly(struct session *session)
{
    progress_bar_erase(&session->progress);
    TRY(output_flush(session->output));
    if (session->options.is_verbose)
        say_files_used(session);
    note_list notes = {0};
    if (!session->options.is_quiet)
        diagnose_gap_total(session_tally(session), &notes);
    terminal_say_all("warning", &notes);
    return NULL;
}

/** Where a filter has left trace undecoded, no total can show what it has kept out. */
static void explain_shortcut(const struct session *session, note_list *notes)
{
    const struct capture *capture = session->capture;
    if (session->options.filter.times.count)
        notes_add(notes,
                  "nothing passes the filters; the capture's times go from %" PRIu64 ".%09" PRIu64
                  " to %" PRIu64 ".%09" PRIu64,
                  capture->first_time / NS_PER_SECOND, capture->first_time % NS_PER_SECOND,
                  capture->last_time / NS_PER_SECOND, capture->last_time % NS_PER_SECOND);
    else
        notes_add(notes, "nothing passes the filters; `etmscope report --sort cpu,tid` without "
                         "them shows which threads ran on which CPUs");
}

static void explain_silence(const struct session *session, bool has_answer, note_list *notes)
{
    const struct tally *tally = session_tally(session);
    const struct capture *capture = session->capture;
    bool has_trace = capture->units.units.count > 0 && !session->skips_trace;
    bool needs_trace = !has_answer && filter_is_empty(&session->options.filter);
    if (tally->is_partial) {
        if (!has_answer)
            explain_shortcut(session, notes);
        return;
    }
    if (tally->instructions == 0 && (has_trace || needs_trace || tally->recorded_samples == 0))
        diagnose_emptiness(capture, tally, notes);
    else if (!has_answer && !filter_is_empty(&session->options.filter))
        notes_add(notes, "nothing passes the filters; without them there are %s instructions",
                  GROUPED(tally->instructions));
    else if (!has_answer && session->saved)
        notes_add(notes, "%s counts no code of the kind asked for", capture->name);
    else if (!has_answer)
        notes_add(notes,
                  "the %s instructions give no sample of the kind asked for; try a shorter "
                  "--itrace period",
                  GROUPED(tally->instructions));
}

struct error *session_close(struct session *session, bool has_answer)
{
    progress_bar_erase(&session->progress);
    TRY(output_flush(session->output));
    note_list notes = {0};
    if (!session->options.is_quiet) {
        diagnose_losses(session->capture, session_tally(session), &notes);
        if (session->timeline)
            diagnose_ambiguity(session->capture, timeline_clock(session->timeline),
                               timeline_tally(session->timeline), &notes);
        if (session->needs_order)
            diagnose_order(session->capture, timeline_clock(session->timeline),
                           session_tally(session), &notes);
        terminal_say_all("warning", &notes);
    }
    explain_silence(session, has_answer, &notes);
    struct error *error = NULL;
    if (!has_answer && session->timeline && session_tally(session)->instructions)
        error = advise_on_symbol_filter(&session->capture->machine->images,
                                        &session->options.filter, &notes);
    terminal_say_all(NULL, &notes);
    return error ? error : session_close_briefly(session);
}

void session_free(struct session *session)
{
    progress_bar_erase(&session->progress);
    timeline_free(session->timeline);
    saved_counts_free(session->saved);
    capture_free(session->capture);
    private_folder_remove(session->unpacked.folder);
    unpacked_inputs_free(&session->unpacked);
    free(session->default_buildid_dir);
    VEC_FREE(&session->operands);
    options_free(&session->options);
}
