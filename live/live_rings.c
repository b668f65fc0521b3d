#include "live/live_rings.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/** An event gets its time a little before it can be read, so a pass holds back the newest. */
#define COMMIT_MARGIN_NS (NS_PER_SECOND / 200)

/** What `now` lacks for being in whole microseconds. */
#define CLOCK_ROUNDING_NS 999

/** The size of the `commit` word in a page's header, which a 32-bit program cannot assume. */
static size_t kernel_long_size(void)
{
    char *header = instance_read_shared("events/header_page");
    const char *commit = header ? strstr(header, " commit;") : NULL;
    const char *size = commit ? strstr(commit, "size:") : NULL;
    size_t bytes = size ? strtoul(size + strlen("size:"), NULL, 10) : sizeof(long);
    free(header);
    return bytes;
}

static bool cpu_is_offline(int32_t cpu)
{
    char path[64];
    snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
    FILE *file = fopen(path, "re");
    if (!file) {
        // One that cannot be switched off has a folder, but not this file.
        *strrchr(path, '/') = '\0';
        return cpu > 0 && access(path, F_OK) != 0;
    }
    bool is_offline = fgetc(file) == '0';
    fclose(file);
    return is_offline;
}

struct error *live_rings_add(struct live_rings *set, const struct instance *instance)
{
    size_t long_size = kernel_long_size();
    long cpu_count = sysconf(_SC_NPROCESSORS_CONF);
    for (int32_t cpu = 0; cpu < cpu_count; cpu++) {
        if (cpu_is_offline(cpu))
            continue;
        TRY_ALLOC(VEC_RESERVE(&set->rings, 1) && VEC_RESERVE(&set->waits, 2));
        struct cpu_ring *ring = &set->rings.items[set->rings.count++];
        TRY(cpu_ring_open(ring, instance_path(instance), cpu, long_size));
        TRY_ALLOC(VEC_PUSH(&set->shares, (struct drain_share){0}));
        TRY_ALLOC(VEC_PUSH(&set->waits, (struct pollfd){.fd = ring->pages_fd, .events = POLLIN}));
    }
    return set->rings.count ? NULL : error_new(ERROR_SYSTEM, "/sys shows no CPU that is online");
}

void live_rings_free(struct live_rings *set)
{
    VEC_FOR (ring, &set->rings)
        cpu_ring_close(ring);
    VEC_FREE(&set->rings);
    VEC_FREE(&set->shares);
    VEC_FREE(&set->waits);
    VEC_FREE(&set->by_time);
}

struct error *live_rings_now(const struct live_rings *set, uint64_t *now)
{
    struct ring_stats stats = {0};
    TRY(cpu_ring_read_stats(&set->rings.items[0], &stats));
    *now = stats.now;
    return NULL;
}

static struct error *read_batch(void *context, size_t ring, size_t most, size_t *pages)
{
    struct live_rings *set = context;
    return cpu_ring_read(&set->rings.items[ring], most, set->pass_time, pages);
}

static struct drain drain_of(struct live_rings *set)
{
    return (struct drain){read_batch, set, set->shares.items, set->shares.count};
}

void live_rings_start_period(struct live_rings *set, size_t quota)
{
    struct drain drain = drain_of(set);
    drain_start_period(&drain, quota);
    for (size_t i = 0; i < set->rings.count; i++)
        set->waits.items[i] = (struct pollfd){.fd = set->rings.items[i].pages_fd, .events = POLLIN};
}

struct error *live_rings_wait(struct live_rings *set, int wake_fd, int timeout_ms, bool *is_filling)
{
    struct pollfd *callers = &set->waits.items[set->waits.count];
    *callers = (struct pollfd){.fd = wake_fd, .events = POLLIN};
    int ready = poll(set->waits.items, set->waits.count + 1, timeout_ms);
    if (ready < 0 && errno != EINTR)
        return error_from_errno("cannot wait for the trace");
    *is_filling = ready > (callers->revents ? 1 : 0);
    return NULL;
}

/** Older kernels wake a reader for any event, and such scraps must not use up the allowance. */
static void mute_needless_wake_ups(struct live_rings *set)
{
    for (size_t i = 0; i < set->rings.count; i++) {
        const struct drain_share *share = &set->shares.items[i];
        struct pollfd *wait = &set->waits.items[i];
        if (share->allowance == 0 || (wait->revents && share->pages <= 1))
            wait->fd = -1;
    }
}

/** Of items with one time, those of rings that were added later come first. */
static struct heap_entry entry_for(const struct live_rings *set, struct cpu_ring *ring)
{
    uint64_t rank = set->rings.count - (uint64_t)(ring - set->rings.items);
    return (struct heap_entry){.time = cpu_ring_peek(ring)->time, .ties = {rank}, .item = ring};
}

static struct error *release_up_to(struct live_rings *set, uint64_t limit)
{
    set->by_time.count = 0;
    VEC_FOR (ring, &set->rings)
        TRY_ALLOC(!cpu_ring_peek(ring) || heap_push(&set->by_time, entry_for(set, ring)));
    for (const struct heap_entry *top; (top = heap_top(&set->by_time)) && top->time <= limit;) {
        struct cpu_ring *ring = top->item;
        struct ring_item item = ring->items.items[ring->taken++];
        if (item.size == 0) { // a loss begins no earlier than when its ring was last seen whole
            item.time = max_u64(item.time, set->released);
            item.end_time = max_u64(item.end_time, item.time);
        }
        set->released = max_u64(set->released, item.time);
        TRY(set->visit(set->context, (size_t)(ring - set->rings.items), &item));
        if (cpu_ring_peek(ring))
            heap_replace_top(&set->by_time, entry_for(set, ring));
        else
            heap_pop(&set->by_time);
    }
    VEC_FOR (ring, &set->rings)
        cpu_ring_compact(ring);
    return NULL;
}

/** Visits what every ring has been read beyond, up to @limit. */
static struct error *release_settled(struct live_rings *set, uint64_t limit)
{
    for (size_t i = 0; i < set->rings.count; i++)
        if (!set->shares.items[i].is_caught_up)
            limit = min_u64(limit, set->rings.items[i].read_up_to);
    TRY(release_up_to(set, limit));
    set->released = max_u64(set->released, limit);
    return NULL;
}

struct error *live_rings_drain(struct live_rings *set)
{
    TRY(live_rings_now(set, &set->pass_time));
    struct drain drain = drain_of(set);
    TRY(drain_pass(&drain));
    mute_needless_wake_ups(set);
    return release_settled(set, set->pass_time - min_u64(set->pass_time, COMMIT_MARGIN_NS));
}

struct error *live_rings_flush(struct live_rings *set, size_t bound)
{
    TRY(live_rings_now(set, &set->pass_time));
    set->pass_time += CLOCK_ROUNDING_NS;
    struct drain drain = drain_of(set);
    TRY(drain_flush(&drain, bound));
    return release_settled(set, set->pass_time);
}

struct error *live_rings_finish(struct live_rings *set, size_t bound)
{
    set->pass_time = UINT64_MAX;
    struct drain drain = drain_of(set);
    TRY(drain_flush(&drain, bound));
    VEC_FOR (ring, &set->rings)
        TRY(cpu_ring_settle_losses(ring));
    return release_up_to(set, UINT64_MAX);
}
