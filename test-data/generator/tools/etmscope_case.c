// etmscope-case: writes the perf.data and symfs of a case file, to look at or to debug.
#include "test-data/generator/trace_case.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

static struct error *write_case(const char *path, const char *folder, const char *variant)
{
    char *end;
    size_t number = strtoul(variant, &end, 10);
    if (end == variant || *end)
        return error_new(ERROR_USAGE, "the variant \"%s\" is not a number", variant);
    if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST)
        return error_from_errno("cannot make %s", folder);

    AUTO(trace_case_free) struct trace_case *built = NULL;
    TRY(trace_case_build(path, number, folder, &built));
    VEC_FOR (label, &built->code.labels)
        printf("%16" PRIx64 " %s\n", label->address, label->name);
    printf("\netmscope script -i %s --symfs %s", built->capture_path, built->symfs_path);
    if (built->vmlinux_path)
        printf(" --vmlinux %s", built->vmlinux_path);
    printf("\n");
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 4) {
        fprintf(stderr, "usage: etmscope-case CASE.trace FOLDER [VARIANT]\n"
                        "Writes FOLDER/perf.data and FOLDER/symfs, and lists the case's labels.\n"
                        "VARIANT counts the case's `capture` statements from 0.\n");
        return 2;
    }
    struct error *error = write_case(argv[1], argv[2], argc == 4 ? argv[3] : "0");
    if (!error)
        return 0;
    fprintf(stderr, "etmscope-case: %s\n", error->message);
    error_free(error);
    return 2;
}
