// The values of the filter options, as perf spells them. Each appends to its list.
#pragma once

#include "timeline/filter.h"

/** Decimal digits and nothing else. */
bool parse_whole_number(const char *text, uint64_t *number);

/** "1,4-7" */
MUST_CHECK struct error *parse_id_list(const char *option, const char *text, interval_list *list);

/** "main,file://more.txt", where the file has a name on each line. */
MUST_CHECK struct error *parse_name_list(const char *option, const char *text, name_list *list);

/** "1.5,2.25 3," in seconds; or shares of @whole, as "10%/2" (the second tenth) or
 * "0%-10%,90%-100%". */
MUST_CHECK struct error *parse_time_ranges(const char *text, struct interval whole,
                                           interval_list *list);
