// Writes a perf.data of system-call samples whose payloads a test spells out. They are a
// microsecond apart, and all of one thread unless the test changes `tid`.
#pragma once

#include "auxtrace/perf_attr_writer.h"

enum sample_event {
    RAW_ENTER,
    RAW_EXIT,
    ENTER_OPENAT, // these three as a kernel has them that adds what arguments point at
    EXIT_OPENAT,
    ENTER_WRITE,
    GETNAME,
    AUGMENTED,
    BPF_OUTPUT,
    SAMPLE_EVENT_COUNT
};

struct sample_file {
    char *path;
    int32_t tid;
    struct packer tail; // what follows the next sample's words
    uint64_t time;
    enum sample_event first_event;
    FILE *stream;
    struct perf_writer *writer;
    struct attr_list attrs;
};

void sample_file_open(struct sample_file *file, const char *folder, const char *arch);

/** As if only the events from ENTER_OPENAT to ENTER_WRITE were recorded, on arm64. */
void sample_file_open_named_only(struct sample_file *file, const char *folder);

/** The payload is the common fields, @count 64-bit @words, and the tail, which is then emptied. */
void sample_file_add(struct sample_file *file, enum sample_event event, const uint64_t *words,
                     size_t count);

#define ADD_SAMPLE(file, event, ...)                                                               \
    sample_file_add(file, event, (const uint64_t[]){__VA_ARGS__},                                  \
                    ARRAY_SIZE(((const uint64_t[]){__VA_ARGS__})))

/** An entry with a number and up to six arguments. */
#define ADD_ENTRY(file, event, ...)                                                                \
    sample_file_add(file, event, (const uint64_t[7]){__VA_ARGS__}, 7)

#define ADD_CALL(file, result, number, ...)                                                        \
    (ADD_ENTRY(file, RAW_ENTER, number, __VA_ARGS__), ADD_SAMPLE(file, RAW_EXIT, number, result))

void sample_file_fork(struct sample_file *file, int32_t child);

/** Ends the file, and checks what `trace` prints after each line's thread. @option may be NULL. */
void sample_file_expect(struct sample_file *file, const char *option, const char *lines);
