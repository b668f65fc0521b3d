#include "test-data/generator/simulator/tracer.h"

enum {
    SYNC_PERIOD_BYTES = 4096,
    // Hardware writes the timestamp that a Trace On or sync asks for only after some atoms.
    ATOMS_BEFORE_TIMESTAMP = 2,
};

// The kernel's vectors for exceptions from AArch64 user space.
#define SYNCHRONOUS_VECTOR UINT64_C(0xffff800008010c00)
#define IRQ_VECTOR UINT64_C(0xffff800008010c80)

static struct encoder_address a64(uint64_t address)
{
    return (struct encoder_address){.value = address};
}

static void flush_atoms(struct tracer *tracer)
{
    encoder_atoms(&tracer->encoder, tracer->atoms, tracer->atom_count);
    tracer->atoms = 0;
    tracer->atom_count = 0;
}

static void write_sync(struct tracer *tracer)
{
    flush_atoms(tracer);
    tracer->last_sync = tracer->encoder.bytes.count;
    encoder_async(&tracer->encoder);
    encoder_trace_info(&tracer->encoder, 0, 0);
}

static void write_user_position(struct tracer *tracer, uint64_t address)
{
    struct encoder_context user = {.has_context_id = true, .context_id = (uint32_t)tracer->tid};
    encoder_address_with_context(&tracer->encoder, a64(address), user);
    tracer->atoms_until_timestamp = ATOMS_BEFORE_TIMESTAMP;
}

static void write_timestamp(struct tracer *tracer, uint64_t ticks)
{
    flush_atoms(tracer);
    encoder_timestamp(&tracer->encoder, ticks);
    tracer->atoms_until_timestamp = 0;
}

void tracer_free(struct tracer *tracer)
{
    encoder_free(&tracer->encoder);
    framer_free(&tracer->sink);
}

void tracer_start(struct tracer *tracer)
{
    tracer->encoder.bytes.count = 0;
    tracer->sink.bytes.count = 0;
    write_sync(tracer);
}

void tracer_enter_user(struct tracer *tracer, int32_t tid, uint64_t address)
{
    tracer->tid = tid;
    encoder_trace_on(&tracer->encoder);
    write_user_position(tracer, address);
}

void tracer_branch(struct tracer *tracer, enum block_end end, uint64_t next, uint64_t ticks)
{
    tracer->atoms |= (uint64_t)(end != BLOCK_NOT_TAKEN) << tracer->atom_count++;
    if (tracer->atom_count == ENCODER_MAX_ATOMS || end == BLOCK_INDIRECT_BRANCH)
        flush_atoms(tracer);
    if (end == BLOCK_INDIRECT_BRANCH)
        encoder_address(&tracer->encoder, a64(next));

    if (tracer->atoms_until_timestamp && --tracer->atoms_until_timestamp == 0)
        write_timestamp(tracer, ticks);
    if (tracer->encoder.bytes.count - tracer->last_sync >= SYNC_PERIOD_BYTES) {
        write_sync(tracer);
        write_user_position(tracer, next);
    }
}

void tracer_exception(struct tracer *tracer, enum encoder_exception_type type,
                      uint64_t return_address, uint64_t ticks)
{
    flush_atoms(tracer);
    encoder_exception(&tracer->encoder, type, false);
    encoder_address(&tracer->encoder, a64(return_address));
    // The vector is traced although the kernel's instructions are filtered out.
    uint64_t vector = type == ENCODER_EXCEPTION_IRQ ? IRQ_VECTOR : SYNCHRONOUS_VECTOR;
    encoder_address_with_context(&tracer->encoder, a64(vector), (struct encoder_context){.el = 1});
    write_timestamp(tracer, ticks);
}

struct error *tracer_stop(struct tracer *tracer, uint8_t trace_id, const byte_vec **frames)
{
    framer_write(&tracer->sink, trace_id, tracer->encoder.bytes.items, tracer->encoder.bytes.count);
    framer_flush(&tracer->sink);
    *frames = &tracer->sink.bytes;
    return tracer->encoder.failed || tracer->sink.failed ? error_no_memory() : NULL;
}
