// Downloads files by build ID, through libdebuginfod, which has its own settings and cache.
#pragma once

#include "machine/search.h"

enum download_kind {
    DOWNLOAD_EXECUTABLE,
    DOWNLOAD_DEBUG_FILE,
};

/** Asks the servers for the file with @id, unless @search has found one. */
void debuginfod_try(struct search *search, enum download_kind kind, const struct build_id *id);
