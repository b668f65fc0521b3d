// Tells the user why a function's name led to nothing, and which names are near it.
// The notes hold names from the capture, unescaped.
#pragma once

#include "analysis/symbol_search.h"
#include "timeline/filter.h"

/** For a @search that found nothing. */
void advise_on_unknown_name(const struct symbol_search *search, note_list *notes);

/** For a SYMBOL of which no call was seen: says that it never ran, or that there is none. */
MUST_CHECK struct error *advise_on_function(const struct image_set *images, const char *name,
                                            const struct filter *filter, note_list *notes);

/** A note if calls of the function @name run code of another name. */
MUST_CHECK struct error *advise_on_ifunc(const struct image_set *images, const char *name,
                                         note_list *notes);

/** A note for each of the first names in the symbols of @filter that no function has. */
MUST_CHECK struct error *advise_on_symbol_filter(const struct image_set *images,
                                                 const struct filter *filter, note_list *notes);
