// One CPU's ring buffer in a tracefs instance: reads its raw pages, and keeps their events and
// losses, in order, until they are taken.
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"

struct ring_stats {
    uint64_t now;      // on the instance's clock, rounded down to a microsecond
    uint64_t overruns; // events that were overwritten before they were read
    uint64_t drops;    // events that found no room
};

/** An event, or a loss that lies between `time` and `end_time`. */
struct ring_item {
    uint64_t time;
    uint64_t end_time;
    uint64_t lost_events;
    size_t offset; // of the payload in `payloads`
    size_t size;   // 0 for a loss
};

struct cpu_ring {
    int32_t cpu;
    int pages_fd; // becomes readable when the ring is half full
    int stats_fd;
    struct kbuffer *parser;
    uint8_t *page;
    size_t page_size;

    VEC(struct ring_item) items;
    byte_vec payloads;
    size_t taken;        // of `items`
    uint64_t read_up_to; // the time of the last event that was read
    uint64_t events;
    uint64_t lost_events; // those that items have told of
};

/** @folder is an instance's. The caller closes @ring even after an error. */
MUST_CHECK struct error *cpu_ring_open(struct cpu_ring *ring, const char *folder, int32_t cpu,
                                       size_t kernel_long_size);
void cpu_ring_close(struct cpu_ring *ring);

MUST_CHECK struct error *cpu_ring_read_stats(const struct cpu_ring *ring, struct ring_stats *stats);

/**
 * Reads up to @most pages. It stops short once it has reached the time @until, since a busy CPU
 * always has one more page with a few events in it.
 */
MUST_CHECK struct error *cpu_ring_read(struct cpu_ring *ring, size_t most, uint64_t until,
                                       size_t *pages);

/** Adds an item for the losses that no page has told of, if there are any. */
MUST_CHECK struct error *cpu_ring_settle_losses(struct cpu_ring *ring);

/** The oldest item that has not been taken, or NULL. Add one to `taken` to take it. */
static inline const struct ring_item *cpu_ring_peek(const struct cpu_ring *ring)
{
    return ring->taken < ring->items.count ? &ring->items.items[ring->taken] : NULL;
}

static inline struct cursor cpu_ring_payload(const struct cpu_ring *ring,
                                             const struct ring_item *item)
{
    return cursor_over(ring->payloads.items + item->offset, item->size);
}

/** Frees the room of the items that were taken. */
void cpu_ring_compact(struct cpu_ring *ring);
