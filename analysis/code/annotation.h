// A function's instructions, each with its text, its place in the source and its counts.
// Those that never ran are listed too. All text is unescaped.
#pragma once

#include "analysis/code/code_counts.h"
#include "machine/source_lines.h"
#include "machine/source_text.h"

struct annotated_target {
    struct image *image;         // NULL if the trace does not say where the branch led
    const struct symbol *symbol; // or NULL
    uint64_t address;            // in its file
    const char *name;            // "parse+0x10", or else the address, or else "[unknown]"
    uint64_t count;
};

struct annotated_instruction {
    struct code_step step; // address, bytes, executions, taken, not taken and cycles
    const char *text;
    const struct source_place *source;      // with its inlined frames; NULL if not known
    const char *source_text;                // of that line; NULL if the file is not at hand
    const struct annotated_target *targets; // of an indirect branch or return, the commonest first
    size_t target_count;
};

/** A zeroed one is empty. It borrows from the annotator. */
struct annotation {
    struct image *image;
    const struct symbol *symbol; // NULL for code that has none
    VEC(struct annotated_instruction) instructions;
    struct totals totals; // the same as a report's
    uint64_t most_executions;
    bool has_source_places;
    struct arena storage;
};

/** Keeps what the annotations of one capture share. Free it before the capture. */
struct annotator;

/** @counts were gathered by run and by edge, and must outlive the annotator. */
MUST_CHECK struct error *annotator_new(const struct counts *counts, struct annotator **out);
void annotator_free(struct annotator *annotator);
DEFINE_AUTO(annotator_free, annotator)

/** Lists @symbol of @image into the empty @annotation, which the caller frees in any case. */
MUST_CHECK struct error *annotate_symbol(struct annotator *annotator, struct image *image,
                                         const struct symbol *symbol,
                                         struct annotation *annotation);

/**
 * The same for the symbol at @offset. Where there is none, for the code that ran around it, as far
 * as that has no long stretch that did not run; the list is empty if none ran near.
 */
MUST_CHECK struct error *annotate_offset(struct annotator *annotator, struct image *image,
                                         uint64_t offset, struct annotation *annotation);

void annotation_free(struct annotation *annotation);
