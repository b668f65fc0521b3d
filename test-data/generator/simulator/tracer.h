// One CPU's ETMv4 trace unit, tracing user space with context IDs and timestamps, and its sink.
// Packets come in the order in which a Neoverse N1 writes them. A zeroed tracer is stopped.
#pragma once

#include "test-data/generator/encoder.h"
#include "test-data/generator/framer.h"
#include "test-data/generator/simulator/qemu_log.h"

struct tracer {
    struct encoder encoder;
    struct framer sink;

    int32_t tid;
    uint64_t atoms; // not yet written
    unsigned atom_count;
    unsigned atoms_until_timestamp; // 0: no timestamp is due
    size_t last_sync;               // as a count of the encoder's bytes
};

void tracer_free(struct tracer *tracer);

/** Begins a piece, as when the kernel schedules a traced thread in. */
void tracer_start(struct tracer *tracer);

/** The kernel returns to @address in thread @tid. */
void tracer_enter_user(struct tracer *tracer, int32_t tid, uint64_t address);

/** A block ended in a branch or barrier when the counter read @ticks, and @next runs next. */
void tracer_branch(struct tracer *tracer, enum block_end end, uint64_t next, uint64_t ticks);

void tracer_exception(struct tracer *tracer, enum encoder_exception_type type,
                      uint64_t return_address, uint64_t ticks);

/** Ends the piece. Its @frames are borrowed, and valid until the next start. */
MUST_CHECK struct error *tracer_stop(struct tracer *tracer, uint8_t trace_id,
                                     const byte_vec **frames);
