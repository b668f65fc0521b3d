// A decoder turns one trace unit's raw bytes into ranges, with code from the caller's own memory
// reader. It opens no file and starts no thread. It remembers the code that it has walked, so a
// fuzzer should keep one for all its runs. It is for one thread at a time.
#ifndef ETMSCOPE_DECODER_H
#define ETMSCOPE_DECODER_H

#include <etmscope/common.h>

struct etmscope_decoder;

/** What the trace has said about the CPU. One given to find_code lasts only for that call. */
struct etmscope_context {
    size_t size;
    int32_t exception_level; // -1 if not known
    uint32_t context_id;
    uint32_t vmid;
    bool has_context_id;
    bool has_vmid;
};

/** Code that lies at `start` in the traced memory. The size of this struct never changes. */
struct etmscope_code {
    uint64_t start;
    const void *bytes;
    size_t size;
};

/**
 * Fills in @code with a stretch that holds @address, or returns false, which makes a gap. Give a
 * whole segment, since a range ends where its stretch does. The bytes are not copied: they must
 * stay in place, unchanged, until the decoder is freed.
 */
typedef bool etmscope_code_fn(void *user, const struct etmscope_context *context, uint64_t address,
                              struct etmscope_code *code);

/** Only `user` need last beyond etmscope_decoder_new(). */
struct etmscope_decoder_options {
    size_t size;
    etmscope_code_fn *find_code; // the only member that must be set
    void *user;
    /** Such as "TRCCONFIGR=0x8c1", as for --reg, ending in NULL. The default is a Cortex-A53's. */
    const char *const *registers;
    const char *core; // as for --core, such as "Cortex-M7"
    uint32_t engine;  // an etmscope_engine
    /** If not 0, the bytes are 16-byte formatter frames, and this is the source to decode. */
    uint32_t trace_id;
};

enum etmscope_step_kind {
    ETMSCOPE_STEP_RANGES = 1,    // they follow on from each other, in one context
    ETMSCOPE_STEP_EXCEPTION = 2, // `value` is where it returns to, or 0
    ETMSCOPE_STEP_GAP = 3,       // `value` is where it begins, or 0. One loss may take several
    ETMSCOPE_STEP_PAUSE = 4,     // trace was off; `value` is where execution was going, or 0
    ETMSCOPE_STEP_TIMESTAMP = 5, // `value`, in the trace clock's ticks, dates what came before it
    ETMSCOPE_STEP_CYCLES = 6,    // `value` cycles have passed since the last count
};

/** Members that do not apply to its kind are zero. */
struct etmscope_step {
    size_t size;
    uint32_t kind;                          // an etmscope_step_kind
    const struct etmscope_context *context; // of ranges, an exception or a gap
    uint64_t value;

    const struct etmscope_range *ranges;
    size_t range_count;
    uint64_t instructions;

    uint32_t exception;        // an etmscope_exception
    uint32_t exception_number; // the protocol's own

    uint32_t gap;        // an etmscope_gap
    uint64_t lost_bytes; // of trace
};

ETMSCOPE_API struct etmscope_error *
etmscope_decoder_new(const struct etmscope_decoder_options *options,
                     struct etmscope_decoder **decoder);

ETMSCOPE_API void etmscope_decoder_free(struct etmscope_decoder *decoder);

/**
 * Begins one buffer of trace, and drops what is left of the last. The bytes must last while its
 * steps are read. No state carries over, so join the parts of one stream first. What comes before
 * the first sync point is an UNSYNCED gap, and frames with nothing under `trace_id` an UNKNOWN_ID.
 */
ETMSCOPE_API void etmscope_decoder_start(struct etmscope_decoder *decoder, const void *trace,
                                         size_t size);

/**
 * Sets @step to the next one, or to NULL at the end. It lasts, with its ranges and context, until
 * the next call on the decoder. Damaged trace is a gap, not an error. An error ends the buffer.
 */
ETMSCOPE_API struct etmscope_error *etmscope_decoder_next(struct etmscope_decoder *decoder,
                                                          const struct etmscope_step **step);

#endif
