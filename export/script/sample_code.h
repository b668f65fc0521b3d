// The fields of `script` that say more of a sample's code: srcline, disasm and ipc.
#pragma once

#include "analysis/code/disassembly.h"
#include "base/output.h"
#include "export/script/fields.h"
#include "machine/source_lines.h"
#include "timeline/sample.h"

struct cycle_span {
    uint64_t instructions;
    uint64_t cycles;
};

struct ipc_lane {
    int32_t tid;
    uint64_t uncounted;      // instructions since the last cycle count
    struct cycle_span ready; // up to that count, and not yet shown
    bool has_counted_event;  // the current one, at its last instruction
    bool is_after_gap;       // so the next count spans instructions that were lost
};

/** A zeroed one writes nothing. Free it before the capture. */
struct sample_code {
    bool wants_source;
    bool wants_ipc; // it then needs the ends of events too
    struct disassembler *disassembler;
    struct source_lines lines;
    VEC(struct ipc_lane) lanes;

    // Of the sample that was taken last.
    const struct source_place *place;
    struct cycle_span span;
};

MUST_CHECK struct error *sample_code_init(struct sample_code *code,
                                          const struct field_choice *fields);
void sample_code_free(struct sample_code *code);

static inline bool sample_code_needs_samples(const struct sample_code *code)
{
    return code->wants_source || code->wants_ipc;
}

/** Takes every sample, whether or not it is then printed. */
MUST_CHECK struct error *sample_code_take(struct sample_code *code, const struct sample *sample);

/** Each writes nothing where there is nothing to say. */
void sample_code_write_source(const struct sample_code *code, struct output *output);
void sample_code_write_ipc(const struct sample_code *code, struct output *output);
void sample_code_write_text(struct sample_code *code, const struct sample *sample,
                            struct output *output);
