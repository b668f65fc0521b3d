#include "analysis/advice/debug_advice.h"
#include "analysis/advice/name_advice.h"
#include "analysis/symbol_search.h"
#include "cmd/command.h"
#include "export/code/annotation_output.h"

#include <ctype.h>
#include <errno.h>

enum annotate_format {
    ANNOTATE_TEXT,
    ANNOTATE_JSON
};

struct annotate_settings {
    const char *symbol;
    enum annotate_format format;
};

struct annotate_job {
    struct session *session;
    struct counts counts;
    struct annotator *annotator;
    struct symbol_search search;
    VEC(struct annotation) listings;
    note_list warnings;
    note_list excuses; // why there is no listing
};

static struct error *set_format(void *target, const char *value)
{
    static const char *const names[] = {"text", "json", NULL};
    return option_choose("--format", value, names, &((struct annotate_settings *)target)->format);
}

static const struct option_spec annotate_specs[] = {
    {'s', "symbol", "SYMBOL", "another way to give SYMBOL", SETS(annotate_settings, symbol)},
    {0, "format", "NAME", "text (default) or json", CALLS(set_format)},
    {0, "stdio", NULL, "accepted, as perf has it, and ignored", CALLS(option_ignore)},
};

static bool parse_address(const char *text, uint64_t *address)
{
    if (strncasecmp(text, "0x", 2) != 0 || !isxdigit((unsigned char)text[2]))
        return false;
    char *end = NULL;
    errno = 0;
    *address = strtoull(text, &end, 16);
    return !*end && !errno;
}

static bool image_ran(const struct counts *counts, const struct image *image)
{
    VEC_FOR (site, &counts->sites) {
        if (site->image == image && site->totals.instructions)
            return true;
    }
    return false;
}

/** Drops the newest listing unless it shows something that ran. */
static void keep_if_it_ran(struct annotate_job *job)
{
    struct annotation *listing = VEC_LAST(&job->listings);
    if (listing->totals.instructions &&
        filter_passes_symbol(&job->session->options.filter, listing->symbol))
        return;
    annotation_free(listing);
    job->listings.count--;
}

static const char *within_filters(const struct annotate_job *job)
{
    return filter_is_empty(&job->session->options.filter) ? "in the trace" : "within the filters";
}

/** The kernel's code is also known by its run-time addresses, which are its offsets. */
static bool find_offset(struct image *image, uint64_t address, uint64_t *offset)
{
    *offset = address;
    return segments_offset_of(&image_code(image)->segments, address, offset) ||
           (image_is_in_kernel(image) && image_segment_at(image, address));
}

static struct error *list_address(struct annotate_job *job, uint64_t address)
{
    VEC_FOR (image, &job->session->capture->machine->images.images) {
        uint64_t offset = 0;
        if (!image_ran(&job->counts, *image) || !find_offset(*image, address, &offset))
            continue;
        TRY_ALLOC(VEC_PUSH(&job->listings, (struct annotation){0}));
        TRY(annotate_offset(job->annotator, *image, offset, VEC_LAST(&job->listings)));
        keep_if_it_ran(job);
    }
    if (job->listings.count == 0)
        notes_add(&job->excuses,
                  "nothing ran at or near %s %s; give an address in the file, as `report --sort "
                  "dso,sym` and objdump show them",
                  job->search.name, within_filters(job));
    return NULL;
}

static struct error *search_images(struct annotate_job *job, bool those_that_ran)
{
    VEC_FOR (image, &job->session->capture->machine->images.images) {
        if (image_ran(&job->counts, *image) == those_that_ran)
            TRY(symbol_search_in(&job->search, *image));
    }
    return NULL;
}

static void excuse_name(struct annotate_job *job)
{
    const struct symbol_search *search = &job->search;
    VEC_FOR (match, &search->matches)
        notes_add(&job->excuses, "'%s' is in %s, but never ran %s", match->symbol->name,
                  match->image->identity.name, within_filters(job));
    if (search->matches.count)
        return;
    advise_on_unknown_name(search, &job->excuses);
    VEC_FOR (image, &job->session->capture->machine->images.images) {
        if (image_ran(&job->counts, *image))
            advise_on_symbols(*image, &job->warnings);
    }
}

static struct error *list_name(struct annotate_job *job)
{
    TRY(search_images(job, true));
    VEC_FOR (match, &job->search.matches) {
        TRY_ALLOC(VEC_PUSH(&job->listings, (struct annotation){0}));
        TRY(annotate_symbol(job->annotator, match->image, match->symbol, VEC_LAST(&job->listings)));
        keep_if_it_ran(job);
    }
    if (job->search.matches.count == 0)
        TRY(search_images(job, false));
    if (job->listings.count == 0)
        excuse_name(job);
    return NULL;
}

static void advise_on_listing(const struct annotation *listing, note_list *notes)
{
    if (!listing->symbol && image_is_stripped(listing->image))
        advise_on_symbols(listing->image, notes);
    else
        advise_on_lines(listing->image, notes);
    VEC_FOR (instruction, &listing->instructions) {
        if (instruction->source && !instruction->source_text)
            notes_add(notes,
                      "the source file %s is missing or too short; put it at that path, or at "
                      "that path below --symfs",
                      instruction->source->file);
    }
}

static void write_listings(struct annotate_job *job, enum annotate_format format)
{
    struct session *session = job->session;
    if (format == ANNOTATE_JSON) {
        annotations_write_json(job->listings.items, job->listings.count, session->capture,
                               session_tally(session), session->output);
        return;
    }
    VEC_FOR (listing, &job->listings) {
        if (listing != job->listings.items)
            output_char(session->output, '\n');
        annotation_write_text(listing, &session->style, session->output);
    }
}

static struct error *annotate(struct annotate_job *job, enum annotate_format format)
{
    struct session *session = job->session;
    struct counts_options needs = {.filter = &session->options.filter,
                                   .merges_threads = true,
                                   .by_run = true,
                                   .by_edge = true,
                                   .needs_code = true};
    session->takes_shortcuts = true;
    TRY(session_gather_counts(session, &needs, &job->counts));
    TRY(annotator_new(&job->counts, &job->annotator));
    uint64_t address = 0;
    TRY(parse_address(job->search.name, &address) ? list_address(job, address) : list_name(job));
    write_listings(job, format);
    TRY(output_flush(session->output));

    VEC_FOR (listing, &job->listings)
        advise_on_listing(listing, &job->warnings);
    if (!session->options.is_quiet)
        terminal_say_all("warning", &job->warnings);
    terminal_say_all(NULL, &job->excuses);
    if (job->listings.count == 0)
        session->status = STATUS_NO_ANSWER;
    return session_close(session, true); // the excuses have said why there is no answer
}

static void annotate_job_free(struct annotate_job *job)
{
    VEC_FOR (listing, &job->listings)
        annotation_free(listing);
    VEC_FREE(&job->listings);
    symbol_search_free(&job->search);
    annotator_free(job->annotator);
    counts_free(&job->counts);
    notes_free(&job->warnings);
    notes_free(&job->excuses);
}

static struct error *run_annotate(struct session *session, void *opaque_settings)
{
    const struct annotate_settings *settings = opaque_settings;
    const char *name = session->operands.count ? session->operands.items[0] : settings->symbol;
    if (session->operands.count + (settings->symbol != NULL) != 1 || !*name)
        return error_new(ERROR_USAGE, "annotate needs one function's name, or one 0xADDRESS; "
                                      "`etmscope report --sort sym` lists those that ran");
    TRY(session_open_input(session));
    session_warn_of_capture(session);
    struct annotate_job job = {.session = session, .search.name = name};
    struct error *error = annotate(&job, settings->format);
    annotate_job_free(&job);
    return error;
}

const struct command annotate_command = {
    .name = "annotate",
    .summary = "show a function's instructions and source, with their counts",
    .description =
        "Lists each instruction of a function below its source line, with how often it ran and\n"
        "where its branches led. SYMBOL is a name, mangled or not, or an address in the file.\n",
    .examples = "  etmscope annotate parse_header --symfs rootfs\n"
                "  etmscope annotate parse_header --tid 4101 --format json\n"
                "  etmscope annotate 0x4005d0 --dsos server\n",
    .shared_groups = OPTIONS_COMMON | OPTIONS_FILTERS,
    .own_options = OPTION_GROUP("Options", annotate_specs),
    .settings_size = sizeof(struct annotate_settings),
    .operand_name = "SYMBOL",
    .run = run_annotate,
};
