#include "tests/fuzz/targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#define CODE " --symfs symfs --buildid-dir symfs -j1"

enum {
    MAX_WORDS = 32,
    COUNTS_SIZE_OFFSET = 12,
};

static const char *const capture_commands[] = {
    "info" CODE,
    "info --format json --engine opencsd" CODE,
    "report" CODE,
    "report --children" CODE,
    "script -F +flags,+addr,+symoff --itrace=be --show-switch-events" CODE,
    "script --itrace=i3il4g4 -F +brstack,+insn --engine opencsd" CODE,
    "script --itrace=i10us" CODE,
    "script --call-ret-trace" CODE,
    "dump --records",
    "dump --packets" CODE,
    "inject --itrace=i5il -o injected" CODE,
    "export --format perfetto -o -" CODE,
    "export --format counts -o -" CODE,
    "export --format html -o -" CODE,
    "annotate" CODE,
    "guest --from 7 -i perf.data" CODE,
    NULL,
};

static const char *const side_file_commands[] = {
    "info" CODE,
    "report --sort dso,sym" CODE,
    "script --itrace=i1i -F +insn,+symoff" CODE,
    NULL,
};

static const char *const syscall_commands[] = {
    "trace -i perf.data --write-data" CODE,
    "trace -i perf.data -S -T --print-sample" CODE,
    "trace -i perf.data --summary --format json" CODE,
    "trace -i perf.data --call-graph" CODE,
    NULL,
};

static const char *const snapshot_commands[] = {
    "info -i . -j1",
    "report -i . --engine opencsd -j1",
    "script -i . -j1",
    "dump --packets -i . -j1",
    NULL,
};

static const char *const frame_commands[] = {
    "info -i buffer --raw frames --image code@0x1000 -j1",
    "dump --ranges -i buffer --raw tpiu --image code@0x1000 -j1",
    "dump --packets -i buffer --raw dstream",
    "dump --packets -i buffer --raw frames --reg ETMCR=0x10005000",
    NULL,
};

static const char *const counts_commands[] = {
    "report -i counts" CODE,
    "report -i counts --sort dso,sym --format json" CODE,
    "info -i counts" CODE,
    "export -i counts --format autofdo -o -" CODE,
    "export -i counts --format bolt -o -" CODE,
    "annotate -i counts" CODE,
    "merge -o - counts counts",
    NULL,
};

/** Sets the size in the header, and the checksum at the end. */
static void mend_counts(uint8_t *bytes, size_t size)
{
    uint64_t declared = htole64(size);
    if (size < COUNTS_SIZE_OFFSET + sizeof(declared) + sizeof(uint32_t))
        return;
    memcpy(bytes + COUNTS_SIZE_OFFSET, &declared, sizeof(declared));
    uint32_t checksum = htole32((uint32_t)crc32_z(0, bytes, size - sizeof(checksum)));
    memcpy(bytes + size - sizeof(checksum), &checksum, sizeof(checksum));
}

const struct fuzz_target fuzz_targets[] = {
    {"perf-data", "perf.data", .commands = capture_commands},
    {"simpleperf", "perf.data", .commands = capture_commands},
    {"snapshot", "*.ini", .commands = snapshot_commands},
    {"frames", "buffer", .commands = frame_commands},
    {"jitdump", "*.[dm][ua][mp]*", .commands = side_file_commands},
    {"counts", "counts", mend_counts, .commands = counts_commands},
    {"tracepoint", "*", .call = fuzz_tracepoint},
    {"syscalls", "perf.data", .commands = syscall_commands},
    {"walker", "trace", .call = fuzz_decoder},
    {"legacy", "trace", .call = fuzz_decoder},
};
const size_t fuzz_target_count = ARRAY_SIZE(fuzz_targets);

const struct fuzz_target *fuzz_target_find(const char *name)
{
    for (size_t i = 0; i < fuzz_target_count; i++) {
        if (strcmp(name, fuzz_targets[i].name) == 0)
            return &fuzz_targets[i];
    }
    return NULL;
}

size_t fuzz_target_command_count(const struct fuzz_target *target)
{
    size_t count = 1;
    while (target->commands && target->commands[count])
        count++;
    return count;
}

void fuzz_require(bool holds, const char *claim)
{
    if (holds)
        return;
    fprintf(stderr, "It does not hold that %s.\n", claim);
    abort();
}

void fuzz_target_run(const struct fuzz_target *target, size_t index, const struct bundle *bundle,
                     fuzz_runner_fn *run)
{
    if (target->call) {
        target->call(bundle);
        return;
    }
    char line[256];
    snprintf(line, sizeof(line), "%s", target->commands[index]);
    const char *arguments[MAX_WORDS] = {0};
    char *rest = line;
    for (size_t count = 0; rest && count + 1 < MAX_WORDS; count++)
        arguments[count] = strsep(&rest, " ");
    bundle_write(bundle);
    run(arguments);
    bundle_remove(bundle);
}
