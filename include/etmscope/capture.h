// A capture: one recording, with its threads, maps and symbols. reader.h gives what ran in it.
//
// A capture and its readers are for one thread at a time. Maps and strings that it gives last until
// it is freed. Names are as recorded: they may hold any byte, so escape them for a terminal.
#ifndef ETMSCOPE_CAPTURE_H
#define ETMSCOPE_CAPTURE_H

#include <etmscope/common.h>

struct etmscope_capture;

/**
 * Where the traced code is. Each is the program's option of that name, and is copied. A place that
 * is not there is an error.
 */
struct etmscope_capture_options {
    size_t size;
    const char *symfs;          // a copy of the traced machine's root folder
    const char *buildid_dir;    // a `perf archive`, unpacked or not. ~/.debug is no default here
    const char *const *symdirs; // folders to search by build ID; the list ends in NULL
    const char *vmlinux;
    const char *kallsyms;
    const char *temp_dir; // for pipes, compressed records and archives; /var/tmp by default
};

/**
 * Opens a perf.data file or folder, an archive or a snapshot folder; "-" is standard input. It
 * reads every record, but decodes no trace yet. @options may be NULL.
 */
ETMSCOPE_API struct etmscope_error *
etmscope_capture_open(const char *path, const struct etmscope_capture_options *options,
                      struct etmscope_capture **capture);

/** Free its readers first. */
ETMSCOPE_API void etmscope_capture_free(struct etmscope_capture *capture);

struct etmscope_thread {
    size_t size;
    int32_t pid;
    int32_t tid;
    const char *comm;   // NULL if not known
    const char *cgroup; // its path; likewise
};

/**
 * Fills in @thread as it was at @time_ns. False if @tid was never seen, or `size` is not set. Where
 * times are not exact, an event's own `comm` is the surer.
 */
ETMSCOPE_API bool etmscope_capture_find_thread(const struct etmscope_capture *capture, int32_t tid,
                                               uint64_t time_ns, struct etmscope_thread *thread);

/** Part of one file, at one address of one process, for a span of time. */
struct etmscope_map;

/**
 * The map at @address in the process of @tid or else in the kernel, or NULL. For code that ran,
 * use the event's own map, which is right even where times are not exact.
 */
ETMSCOPE_API const struct etmscope_map *
etmscope_capture_find_map(const struct etmscope_capture *capture, int32_t tid, uint64_t time_ns,
                          uint64_t address);

struct etmscope_location {
    size_t size;
    const char *dso;          // the file's recorded path, or a name in brackets
    const char *symbol;       // demangled; NULL if none covers the address
    const char *linkage_name; // the same, as the file has it
    uint64_t symbol_offset;   // from the symbol's start
    uint64_t link_address;    // as the file's symbols and DWARF have it; 0 without the file
};

/** Fills in @location. False if @map is NULL or does not hold @address, or `size` is not set. */
ETMSCOPE_API bool etmscope_map_resolve(const struct etmscope_map *map, uint64_t address,
                                       struct etmscope_location *location);

#endif
