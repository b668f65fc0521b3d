#include "test-data/generator/simulator/expected.h"

#include <inttypes.h>
#include <stdio.h>

/** Writes @text as a JSON string. */
static void write_string(FILE *file, const char *text, size_t limit)
{
    fputc('"', file);
    for (size_t i = 0; i < limit && text[i]; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c < ' ' || c == '"' || c == '\\')
            fprintf(file, "\\u%04x", c);
        else
            fputc(c, file);
    }
    fputc('"', file);
}

static const char *last_comm(const struct workload *workload, const struct logged_thread *thread)
{
    const char *comm = workload_comm(workload);
    VEC_FOR (call, &thread->syscalls)
        if (call->new_comm)
            comm = call->new_comm;
    return comm;
}

static void write_own_functions(FILE *file, const struct program *program,
                                const struct logged_thread *thread)
{
    const char *separator = "";
    VEC_FOR (function, &thread->functions) {
        if (!program_has_source_for(program, function->address))
            continue;
        fprintf(file, "%s\n        ", separator);
        write_string(file, function->name, SIZE_MAX);
        fprintf(file, ": %" PRIu64, function->instructions);
        separator = ",";
    }
}

static void write_thread(FILE *file, const struct workload *workload, unsigned run, size_t index)
{
    const struct logged_thread *thread = workload->log->threads.items[index];
    uint64_t instructions = 0;
    uint64_t branches = 0;
    VEC_FOR (block, &thread->blocks) {
        instructions += block->count;
        branches += block->end == BLOCK_DIRECT_BRANCH || block->end == BLOCK_INDIRECT_BRANCH;
    }
    fprintf(file, "\n    {\n      \"tid\": %" PRId32 ",\n", workload_tid(workload, run, index));
    fprintf(file, "      \"pid\": %" PRId32 ",\n", workload_tid(workload, run, 0));
    fprintf(file, "      \"comm\": ");
    write_string(file, last_comm(workload, thread), COMM_SIZE - 1);
    fprintf(file, ",\n      \"instructions\": %" PRIu64 ",\n", instructions);
    fprintf(file, "      \"branches\": %" PRIu64 ",\n", branches);
    fprintf(file, "      \"syscalls\": %zu,\n", thread->syscalls.count);
    fprintf(file, "      \"functions\": {");
    write_own_functions(file, workload->program, thread);
    fprintf(file, "\n      }\n    }");
}

struct error *expected_write(const struct workload *workload, const char *path)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return error_from_errno("cannot create %s", path);
    fprintf(file, "{\n  \"version\": 1,\n  \"threads\": [");
    for (unsigned run = 0; run < workload->run_count; run++) {
        for (size_t index = 0; index < workload->log->threads.count; index++) {
            if (run || index)
                fputc(',', file);
            write_thread(file, workload, run, index);
        }
    }
    fprintf(file, "\n  ]\n}\n");
    bool failed = ferror(file);
    if (fclose(file) || failed)
        return error_from_errno("cannot write %s", path);
    return NULL;
}
