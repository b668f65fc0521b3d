// The formats autofdo, bolt and llvm: the profile of one binary, or of each into a folder.
#include "base/text.h"
#include "cmd/export.h"
#include "cmd/lists.h"
#include "export/code/profile_advice.h"
#include "export/file_names.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

enum {
    NEW_FOLDER_MODE = 0777
};

struct profile_job {
    struct session *session;
    const struct export_settings *settings;
    enum profile_format format;
    struct address_base base;
    struct counts counts;
    struct binaries binaries;
    struct file_names file_names;
    struct profile profile; // the one being written
};

static bool parse_address(const char *text, uint64_t *address)
{
    if (strncmp(text, "0x", 2) != 0)
        return parse_whole_number(text, address);
    char *end = NULL;
    errno = 0;
    *address = strtoull(text, &end, 16);
    return !*end && errno == 0;
}

static struct error *parse_base(const char *text, struct address_base *base)
{
    static const char *const names[] = {
        [BASE_VADDR] = "vaddr", [BASE_OFFSET] = "offset", [BASE_FIRST_LOAD] = "first-load", NULL};
    *base = (struct address_base){.kind = BASE_VADDR};
    if (isdigit((unsigned char)*text))
        return parse_address(text, &base->amount)
                   ? NULL
                   : error_new(ERROR_USAGE, "--address-base: '%s' is not a number such as 0x400000",
                               text);
    unsigned index = 0;
    TRY(option_choose("--address-base", text, names, &index));
    base->kind = (enum base_kind)index;
    return NULL;
}

static bool names_folder(const char *path)
{
    struct stat status;
    if (!*path || strcmp(path, "-") == 0)
        return false;
    return path[strlen(path) - 1] == '/' || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static struct error *write_text(void *context, struct output *output)
{
    const struct profile_job *job = context;
    profile_write(&job->profile, job->format, output);
    return NULL;
}

static struct error *advise(const struct profile_job *job, const struct binary *binary,
                            const char *path)
{
    bool is_file = strcmp(path, "-") != 0;
    struct written_profile written = {binary, job->format, job->base, is_file ? path : "PROFILE"};
    note_list notes = {0};
    notes_add(&notes, "wrote %s instruction%s of %s to %s", GROUPED(binary->instructions),
              plural_s(binary->instructions), binary->image->identity.name,
              is_file ? path : "standard output");
    terminal_say_all(NULL, &notes);
    profile_add_warnings(&written, session_tally(job->session), &notes);
    terminal_say_all("warning", &notes);
    struct error *error = profile_add_commands(&written, &notes);
    terminal_say_all(NULL, &notes);
    return error;
}

static struct error *write_profile(struct profile_job *job, const struct binary *binary,
                                   const char *path)
{
    const struct elf_file *file = image_code(binary->image)->finding.file;
    if (file && output_would_replace(path, file->path))
        return error_new(ERROR_USAGE, "-o %s would replace the binary itself", path);
    profile_free(&job->profile);
    TRY(profile_build(&job->profile, &job->counts, binary, job->base));
    TRY(export_write_file(path, write_text, job));
    return job->session->options.is_quiet ? NULL : advise(job, binary, path);
}

static struct error *write_into_folder(struct profile_job *job, const struct binary *binary)
{
    const char *folder = job->settings->output_path;
    if (mkdir(folder, NEW_FOLDER_MODE) != 0 && errno != EEXIST)
        return error_from_errno("cannot make the folder %s", folder);
    char *path = file_names_make(&job->file_names, folder, binary->image->short_name,
                                 job->settings->format->name);
    TRY_ALLOC(path);
    struct error *error = write_profile(job, binary, path);
    free(path);
    return error;
}

static struct error *finish(struct profile_job *job, uint64_t instructions)
{
    note_list notes = {0};
    if (instructions && !job->session->options.is_quiet)
        profile_warn_of_lost_trace(session_tally(job->session), &notes);
    terminal_say_all("warning", &notes);
    return export_finish(job->session, instructions);
}

static struct error *export_each(struct profile_job *job)
{
    uint64_t instructions = 0;
    for (size_t i = 0; i < job->binaries.ran_count; i++) {
        TRY(write_into_folder(job, &job->binaries.all.items[i]));
        instructions += job->binaries.all.items[i].instructions;
    }
    return finish(job, instructions);
}

/** Other binaries ran, so the reasons that a session gives for silence do not apply. */
static struct error *finish_without(struct profile_job *job, const struct binary *binary)
{
    note_list notes = {0};
    notes_add(&notes, "%s was mapped, but has no instruction to count, so no profile is written",
              binary->image->identity.name);
    terminal_say_all(NULL, &notes);
    job->session->status = STATUS_NO_ANSWER;
    return session_close(job->session, true);
}

static struct error *export_one(struct profile_job *job)
{
    const struct binary *binary = NULL;
    TRY(binaries_choose(&job->binaries, job->settings->binary, &binary));
    if (!binary->instructions)
        return finish_without(job, binary);
    const char *path = job->settings->output_path;
    TRY(names_folder(path) ? write_into_folder(job, binary) : write_profile(job, binary, path));
    return finish(job, binary->instructions);
}

static struct error *run_job(struct profile_job *job)
{
    struct session *session = job->session;
    const struct export_settings *settings = job->settings;
    if (session->options.filter.symbols.count)
        return error_new(ERROR_USAGE, "--symbols: a profile is of a whole binary; leave it out");
    if (settings->address_base)
        TRY(parse_base(settings->address_base, &job->base));

    struct counts_options needs = profile_needs(&session->options.filter);
    TRY(session_gather_counts(session, &needs, &job->counts));
    TRY(binaries_gather(&job->binaries, &session->capture->machine->images, &job->counts));
    if (job->binaries.ran_count == 0)
        return finish(job, 0);
    return !settings->binary && names_folder(settings->output_path) ? export_each(job)
                                                                    : export_one(job);
}

static struct error *export_profile(struct session *session, const struct export_settings *settings,
                                    enum profile_format format)
{
    struct profile_job job = {.session = session,
                              .settings = settings,
                              .format = format,
                              .base = profile_format_base(format)};
    struct error *error = run_job(&job);
    profile_free(&job.profile);
    file_names_free(&job.file_names);
    binaries_free(&job.binaries);
    counts_free(&job.counts);
    return error;
}

struct error *export_autofdo(struct session *session, const struct export_settings *settings)
{
    return export_profile(session, settings, FORMAT_AUTOFDO);
}

struct error *export_bolt(struct session *session, const struct export_settings *settings)
{
    return export_profile(session, settings, FORMAT_BOLT);
}

struct error *export_llvm(struct session *session, const struct export_settings *settings)
{
    return export_profile(session, settings, FORMAT_LLVM);
}
