// Samples as lines of text, in the columns of `perf script`.
#pragma once

#include "analysis/stacks/stacks.h"
#include "base/output.h"
#include "export/script/fields.h"
#include "export/script/sample_code.h"
#include "timeline/itrace.h"
#include "timeline/sample.h"

enum {
    SYNTHETIC_NAME_SIZE = 32
};

enum time_base {
    TIME_FROM_ZERO,
    TIME_FROM_FIRST,
    TIME_FROM_PREVIOUS
};

struct sample_printer {
    const struct capture *capture;
    struct output *output;
    struct field_choice fields;
    struct sample_code code; // the caller's to prepare, and to give each sample
    bool shows_nanoseconds;
    bool trace_has_time;
    enum time_base time_base;
    size_t max_frames; // 0: any

    // sample_printer_init() sets the rest.
    size_t max_rebuilt_frames;
    bool has_shown_time;
    uint64_t base_time;
    char instructions_name[SYNTHETIC_NAME_SIZE];
    char branches_name[SYNTHETIC_NAME_SIZE];
    int event_width;
};

void sample_printer_init(struct sample_printer *printer, const struct itrace *itrace);

/** With a @stack, that is printed in place of the sample's address. */
void sample_printer_write(struct sample_printer *printer, const struct sample *sample,
                          const struct thread_stack *stack);

/** Only the start of a line: thread, CPU and time. */
void sample_printer_write_origin(struct sample_printer *printer, const struct sample *sample);

/** The parts of a line, in order. The time to write is what sample_printer_take_time() gives. */
void sample_printer_write_task(struct sample_printer *printer, const struct sample *sample);
uint64_t sample_printer_take_time(struct sample_printer *printer, uint64_t time);
void sample_printer_write_time(const struct sample_printer *printer, uint64_t time);
void sample_printer_write_body(struct sample_printer *printer, const struct sample *sample);

/** Writes the name of an event that is made from trace, such as "branches:u". */
void synthetic_event_name(const struct capture *capture, const char *base,
                          char name[SYNTHETIC_NAME_SIZE]);
