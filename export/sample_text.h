// Samples as lines of text, in the columns of `perf script`.
#pragma once

#include "base/output.h"
#include "export/fields.h"
#include "timeline/itrace.h"
#include "timeline/sample.h"

enum {
    SYNTHETIC_NAME_SIZE = 32
};

struct sample_printer {
    const struct capture *capture;
    struct output *output;
    struct field_choice fields;
    bool shows_nanoseconds;
    bool trace_has_time;
    char instructions_name[SYNTHETIC_NAME_SIZE];
    char branches_name[SYNTHETIC_NAME_SIZE];
    int event_width;
};

/** Completes a printer whose first five members are set. */
void sample_printer_init(struct sample_printer *printer, const struct itrace *itrace);

void sample_printer_write(const struct sample_printer *printer, const struct sample *sample);

/** Writes the name of an event that is made from trace, such as "branches:u". */
void synthetic_event_name(const struct capture *capture, const char *base,
                          char name[SYNTHETIC_NAME_SIZE]);
