#include "live/cpu_ring.h"

#include <errno.h>
#include <fcntl.h>
#include <kbuffer.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define NS_PER_MICROSECOND 1000

static struct error *open_file(const char *folder, int32_t cpu, const char *name, int *fd)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/per_cpu/cpu%d/%s", folder, cpu, name);
    *fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return *fd < 0 ? error_from_errno("cannot open %s", path) : NULL;
}

struct error *cpu_ring_open(struct cpu_ring *ring, const char *folder, int32_t cpu,
                            size_t kernel_long_size)
{
    *ring = (struct cpu_ring){
        .cpu = cpu, .pages_fd = -1, .stats_fd = -1, .page_size = (size_t)getpagesize()};
    TRY_ALLOC(ring->page = malloc(ring->page_size));
    TRY_ALLOC(ring->parser =
                  kbuffer_alloc(kernel_long_size == 4 ? KBUFFER_LSIZE_4 : KBUFFER_LSIZE_8,
                                KBUFFER_ENDIAN_LITTLE));
    TRY(open_file(folder, cpu, "trace_pipe_raw", &ring->pages_fd));
    return open_file(folder, cpu, "stats", &ring->stats_fd);
}

void cpu_ring_close(struct cpu_ring *ring)
{
    if (ring->pages_fd >= 0)
        close(ring->pages_fd);
    if (ring->stats_fd >= 0)
        close(ring->stats_fd);
    if (ring->parser)
        kbuffer_free(ring->parser);
    free(ring->page);
    VEC_FREE(&ring->items);
    VEC_FREE(&ring->payloads);
}

/** The number after @key, or 0. @end, which may be NULL, gets what follows it. */
static uint64_t number_after(const char *text, const char *key, char **end)
{
    const char *line = strstr(text, key);
    return line ? strtoull(line + strlen(key), end, 10) : 0;
}

struct error *cpu_ring_read_stats(const struct cpu_ring *ring, struct ring_stats *stats)
{
    char text[512];
    ssize_t size = pread(ring->stats_fd, text, sizeof(text) - 1, 0);
    if (size < 0)
        return error_from_errno("cannot read the tracefs statistics of CPU %d", ring->cpu);
    text[size] = '\0';
    char *fraction = NULL;
    stats->now = number_after(text, "\nnow ts:", &fraction) * NS_PER_SECOND;
    if (!fraction || *fraction != '.')
        return error_new(ERROR_UNSUPPORTED, "this kernel's tracefs does not tell the time");
    stats->now += strtoull(fraction + 1, NULL, 10) * NS_PER_MICROSECOND;
    stats->overruns = number_after(text, "\noverrun:", NULL);
    stats->drops = number_after(text, "\ndropped events:", NULL) +
                   number_after(text, "\ncommit overrun:", NULL);
    return NULL;
}

/** A full page has no room to say how many were lost before it, so the count is the ring's. */
static struct error *add_loss(struct cpu_ring *ring, const struct ring_stats *stats,
                              uint64_t end_time)
{
    uint64_t total = max_u64(stats->overruns + stats->drops, ring->lost_events);
    struct ring_item loss = {.time = ring->read_up_to,
                             .end_time = end_time,
                             .lost_events = total - ring->lost_events,
                             .offset = ring->payloads.count};
    TRY_ALLOC(VEC_PUSH(&ring->items, loss));
    ring->lost_events = total;
    return NULL;
}

static struct error *add_page(struct cpu_ring *ring)
{
    if (kbuffer_load_subbuffer(ring->parser, ring->page) < 0)
        return error_new(ERROR_FORMAT, "CPU %d gave a page that cannot be read", ring->cpu);
    bool follows_loss = kbuffer_missed_events(ring->parser) != 0;
    unsigned long long time = ring->read_up_to;
    const uint8_t *payload = kbuffer_read_event(ring->parser, &time);
    if (follows_loss) {
        struct ring_stats stats = {0};
        TRY(cpu_ring_read_stats(ring, &stats));
        TRY(add_loss(ring, &stats, time));
    }
    for (; payload; payload = kbuffer_next_event(ring->parser, &time)) {
        int size = kbuffer_event_size(ring->parser);
        if (size <= 0 || (size_t)(payload - ring->page) + (size_t)size > ring->page_size)
            break;
        struct ring_item item = {
            .time = time, .end_time = time, .offset = ring->payloads.count, .size = (size_t)size};
        TRY_ALLOC(byte_vec_append(&ring->payloads, payload, item.size));
        TRY_ALLOC(VEC_PUSH(&ring->items, item));
        ring->read_up_to = time;
        ring->events++;
    }
    return NULL;
}

struct error *cpu_ring_read(struct cpu_ring *ring, size_t most, uint64_t until, size_t *pages)
{
    for (*pages = 0; *pages < most && ring->read_up_to <= until;) {
        ssize_t size = read(ring->pages_fd, ring->page, ring->page_size);
        if (size < 0 && errno == EINTR)
            continue;
        // A CPU that has never been online has no ring yet.
        if (size == 0 || (size < 0 && (errno == EAGAIN || errno == ENODEV)))
            return NULL;
        if (size < 0)
            return error_from_errno("cannot read the trace of CPU %d", ring->cpu);
        TRY(add_page(ring));
        ++*pages;
    }
    return NULL;
}

struct error *cpu_ring_settle_losses(struct cpu_ring *ring)
{
    struct ring_stats stats = {0};
    TRY(cpu_ring_read_stats(ring, &stats));
    if (stats.overruns + stats.drops <= ring->lost_events)
        return NULL;
    return add_loss(ring, &stats, max_u64(stats.now, ring->read_up_to));
}

void cpu_ring_compact(struct cpu_ring *ring)
{
    if (ring->taken == 0)
        return;
    const struct ring_item *first = cpu_ring_peek(ring);
    size_t spent = first ? first->offset : ring->payloads.count;
    ring->payloads.count -= spent;
    ring->items.count -= ring->taken;
    if (spent)
        memmove(ring->payloads.items, ring->payloads.items + spent, ring->payloads.count);
    if (first)
        memmove(ring->items.items, first, ring->items.count * sizeof(*first));
    ring->taken = 0;
    VEC_FOR (item, &ring->items)
        item->offset -= spent;
}
