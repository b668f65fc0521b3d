#include "machine/debuginfod.h"

void debuginfod_try(struct search *search, enum download_kind kind, const struct build_id *id)
{
    (void)kind;
    if (id->size)
        search_refuse(search, "debuginfod was not asked, since this build leaves it out");
}
