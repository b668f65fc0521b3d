#include "export/csv.h"

#include "base/text.h"

#include <stdlib.h>

void csv_write_name(const char *name, struct output *output)
{
    char *text = text_escape(name);
    const char *shown = text ? text : "";
    bool needs_quotes = strpbrk(shown, "\",;") != NULL;
    if (needs_quotes)
        output_char(output, '"');
    // A spreadsheet would run these as formulas.
    const char *first = shown + strspn(shown, " ");
    if (*first && strchr("=+-@", *first))
        output_char(output, '\'');
    for (const char *at = shown; *at; at++) {
        if (*at == '"')
            output_char(output, '"');
        output_char(output, *at);
    }
    if (needs_quotes)
        output_char(output, '"');
    free(text);
}
