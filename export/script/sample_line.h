// One line of sample_text.h on its way out, and those of its fields that are lists of addresses.
#pragma once

#include "export/code_text.h"
#include "export/script/sample_text.h"

struct sample_line {
    struct sample_printer *printer;
    struct output *output;
    const struct sample *sample;
    const struct recorded_sample *recorded; // NULL for one made from trace
    const struct thread_stack *stack;       // may be NULL
    struct field_set fields;
    bool is_branch;
};

static inline bool line_shows(const struct sample_line *line, enum field field)
{
    return field_set_has(line->fields, field);
}

static inline struct place_parts line_parts(const struct sample_line *line)
{
    return (struct place_parts){line_shows(line, FIELD_SYM), line_shows(line, FIELD_SYMOFF),
                                line_shows(line, FIELD_DSO)};
}

/** For the addresses in a recorded sample, which come with no map. */
const struct map *line_find_map(const struct sample_line *line, uint64_t address);

void line_write_recorded_stack(const struct sample_line *line);

/** The sample's own address, and then each return address. */
void line_write_rebuilt_stack(const struct sample_line *line);

/** @field is brstack or brstacksym. */
void line_write_history(const struct sample_line *line, enum field field);
