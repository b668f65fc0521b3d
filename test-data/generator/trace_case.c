#include "test-data/generator/trace_case.h"

#include "test-data/generator/case_records.h"

#include <errno.h>
#include <sys/stat.h>

static struct word *find_variant(struct case_text *text, size_t variant)
{
    size_t count = 0;
    for (struct statement *capture = NULL; case_next(text, "capture", &capture);) {
        if (count++ == variant)
            return capture->words;
    }
    if (variant > 0)
        case_keep_error(text, error_new(ERROR_USAGE, "%s has no variant %zu; they count from 0",
                                        text->path, variant));
    return NULL;
}

static const char *join(struct case_text *text, const char *folder, const char *rest)
{
    char *path = case_alloc(text, strlen(folder) + strlen(rest) + 1);
    if (!path)
        return "";
    stpcpy(stpcpy(path, folder), rest);
    return path;
}

static void write_symfs(struct trace_case *built, const char *folder)
{
    struct case_text *text = &built->text;
    built->symfs_path = join(text, folder, "/symfs");
    if (mkdir(built->symfs_path, ACCESSPERMS) != 0 && errno != EEXIST) {
        case_keep_error(text, error_from_errno("cannot make %s", built->symfs_path));
        return;
    }
    case_code_write(&built->code, built->symfs_path);
    const struct case_binary *kernel = case_code_kernel(&built->code);
    if (kernel && !kernel->is_missing)
        built->vmlinux_path = join(text, built->symfs_path, kernel->path);
}

static void write_capture(struct trace_case *built, size_t variant, const char *folder)
{
    struct case_text *text = &built->text;
    struct case_setup setup = {0};
    case_setup_read(&setup, text, find_variant(text, variant));
    built->is_pipe = setup.options.form == PERF_FORM_PIPE;
    built->capture_path = join(text, folder, "/perf.data");
    if (!text->error)
        case_records_write(&built->code, &setup, built->capture_path);
    case_setup_free(&setup);
}

struct error *trace_case_build(const char *path, size_t variant, const char *folder,
                               struct trace_case **out)
{
    struct trace_case *built = calloc(1, sizeof(*built));
    TRY_ALLOC(built);
    case_text_read(&built->text, path);
    built->folder = join(&built->text, folder, "");
    case_code_assemble(&built->code, &built->text);
    if (!built->text.error)
        write_symfs(built, folder);
    if (!built->text.error)
        write_capture(built, variant, folder);

    struct error *error = TAKE(built->text.error);
    if (error)
        trace_case_free(built);
    else
        *out = built;
    return error;
}

void trace_case_free(struct trace_case *trace_case)
{
    if (!trace_case)
        return;
    case_code_free(&trace_case->code);
    case_text_free(&trace_case->text);
    free(trace_case);
}
