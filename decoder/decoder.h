// Turns one trace unit's bytes into ranges and events. Knows no perf record, thread or file: its
// host says who is running and what code lies at an address. Nothing outside this folder includes
// OpenCSD or can tell the engines apart.
//
// A long stream can be decoded in parts, in any order. Each part begins at a sync point and runs a
// little past the next part's, until a decoder that began there would know all that this one does.
#pragma once

#include "base/error.h"
#include "base/gap.h"
#include "base/trace_unit.h"
#include "base/vec.h"
#include "decoder/range.h"

enum engine_kind {
    ENGINE_AUTO,    // `fast` wherever it applies
    ENGINE_FAST,    // OpenCSD's packet processor and our walker: ETMv4 and ETE
    ENGINE_OPENCSD, // OpenCSD's full decoder
};

enum {
    EXCEPTION_LEVEL_UNKNOWN = -1
};

/** What the trace says about the state of the CPU. IDs stay until the trace changes them. */
struct pe_context {
    int exception_level;
    bool is_aarch64;
    bool has_context_id;
    bool has_vmid;
    uint32_t context_id;
    uint32_t vmid;
};

/** Addresses whose code is all in one place, or all missing for one reason. */
struct code_region {
    uint64_t start;
    uint64_t end;
    const uint8_t *bytes; // those at `start`, or NULL. They must outlive the decoder, unchanged
    enum gap_reason
        fault;          // why there are none; with bytes, what it means if trace contradicts them
    const void *origin; // the host's own name for the region, which events hand back
};

/** Raw timestamps between which the next instructions ran. 0 is not known. */
struct timestamp_bounds {
    uint64_t earliest;
    uint64_t latest;
};

struct lookahead;

/** The last timestamp so far, or 0. Costs nothing. */
uint64_t lookahead_last_timestamp(const struct lookahead *lookahead);

/** Reads packets ahead to find the next timestamp, so ask only if the answer matters. */
struct timestamp_bounds lookahead_bounds(struct lookahead *lookahead);

struct scope_choice {
    const void *scope; // the host's name for a thread and its view of code; NULL: no memory
    bool follows_time; // ask again after each timestamp, exception and restart
    bool is_undated;   // nobody asks when its code ran, so timestamps within it may be left out
};

struct decoder_host {
    void *context;
    /** Called after each change of context, before any more code is read. */
    struct scope_choice (*choose_scope)(void *context, const struct pe_context *pe,
                                        struct lookahead *lookahead);
    /** Must give a region that holds @address. */
    struct code_region (*find_code)(void *context, const void *scope, uint64_t address);
};

enum flow_kind {
    FLOW_RANGES,    // `range_count` ranges that follow on from each other, in one region
    FLOW_EXCEPTION, // `value` is the preferred return address, or 0
    FLOW_GAP,       // `value` is the first address that could not be decoded, or 0
    FLOW_PAUSE,     // trace was off; `value` is where execution was going then, or 0
    FLOW_TIMESTAMP, // `value` dates what came before it
    FLOW_CYCLES,    // `value` cycles have passed since the last count
};

/** The same for every protocol and profile. */
enum exception_kind {
    EXCEPTION_OTHER,
    EXCEPTION_SYSTEM_CALL,
    EXCEPTION_INTERRUPT, // asynchronous
    EXCEPTION_FAULT,     // or trap, or a call to the hypervisor
};

struct flow_event {
    enum flow_kind kind;
    uint16_t detail; // an exception_kind or a gap_reason
    uint16_t exception_number;
    const void *scope;
    const void *origin;
    uint64_t value;
    uint32_t first_range;
    uint32_t range_count;
    uint64_t size;     // instructions; for a gap, bytes of trace
    uint64_t branches; // taken ones; for a gap, those that could not be followed
};

/** A zeroed one is empty. */
struct decoder_output {
    VEC(struct range) ranges;
    VEC(struct flow_event) events;
};

struct decoder_input {
    const struct trace_settings *settings;
    const uint8_t *bytes;
    size_t size;
    bool follows_part;    // another part comes before, and `bytes` begin at a sync point
    bool starts_anywhere; // what lies before the first address is no loss
    size_t next_part;     // the sync point at which the next part begins, or `size`
};

/** Keeps OpenCSD's trees and the blocks of code that it has read. For one thread at a time. */
struct decoder;

MUST_CHECK struct error *decoder_new(enum engine_kind engine, struct decoder **out);
void decoder_free(struct decoder *decoder);
DEFINE_AUTO(decoder_free, decoder)

/** Replaces the contents of @output. Damaged trace is no error, but a gap. */
MUST_CHECK struct error *decoder_run(struct decoder *decoder, const struct decoder_input *input,
                                     const struct decoder_host *host,
                                     struct decoder_output *output);

void decoder_output_free(struct decoder_output *output);

/** The engine that @wanted means for these settings. Fails if it cannot decode them. */
MUST_CHECK struct error *engine_resolve(enum engine_kind wanted,
                                        const struct trace_settings *settings,
                                        enum engine_kind *engine);

const char *engine_name(enum engine_kind engine);

enum {
    SYNC_BYTES = 12
};

/** Whether streams with these settings can be decoded in parts. */
bool decoder_can_cut(const struct trace_settings *settings);

/** The offset of the first sync point that begins at or after @from, or @size. */
size_t decoder_find_sync(const uint8_t *bytes, size_t size, size_t from);

enum stream_end {
    STREAM_FIRST,
    STREAM_LAST
};

/** The first or last timestamp other than 0 in @input, from its packets alone; 0 if none. */
MUST_CHECK struct error *decoder_find_timestamp(struct decoder *decoder,
                                                const struct decoder_input *input,
                                                enum stream_end which, uint64_t *timestamp);
