// A perf.data directory. `data` is an ordinary perf.data file; `perf record --threads` adds bare
// records in `data.0`, `data.1` and so on, and `--kcore` adds `kcore_dir`.
#pragma once

#include "auxtrace/source.h"
#include "base/notes.h"

#define PERF_FOLDER_MAIN_FILE "data"

/** A zeroed one is empty. */
struct perf_folder {
    char *path;      // NULL if the capture is one file
    char *kcore_dir; // NULL if there is none
    VEC(struct source *) parts;
};

/** Opens `data` in the directory @path. */
MUST_CHECK struct error *perf_folder_open_main(const char *path, struct source **out);

/** Opens the rest. Takes over @path, which came from malloc() and is NULL if that failed. */
MUST_CHECK struct error *perf_folder_read(struct perf_folder *folder, char *path, note_list *notes);

void perf_folder_free(struct perf_folder *folder);
