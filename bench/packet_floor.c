// etmscope-packet-floor CAPTURE: the least that any decoder on OpenCSD's packets could take.
// Prints the nanoseconds that reading the records took, those that OpenCSD's packet processor took
// with a callback that does nothing, and the bytes of trace.
#include "base/monotonic.h"
#include "decoder/tree.h"
#include "timeline/capture.h"

#include <inttypes.h>
#include <stdio.h>

struct floor {
    uint64_t records_ns;
    uint64_t packets_ns;
    uint64_t bytes;
};

static void ignore_packet(const void *context, ocsd_datapath_op_t operation,
                          ocsd_trc_index_t offset, const void *packet, uint32_t size,
                          const uint8_t *bytes)
{
    (void)context, (void)operation, (void)offset, (void)packet, (void)size, (void)bytes;
}

static struct error *time_stream(const struct stream *stream, struct tree_pool *trees,
                                 byte_vec *bytes, struct floor *floor)
{
    dcd_tree_handle_t tree = NULL;
    for (size_t slice = 0; slice < stream->slices.count; slice++) {
        struct stream_reader reader;
        TRY(stream_read_slice(&reader, stream, slice, bytes));
        uint64_t start = monotonic_ns();
        if (!tree)
            TRY(tree_pool_get(trees, &stream->unit->settings, &tree));
        tree_feed(tree, 0, bytes->items, bytes->count);
        floor->packets_ns += monotonic_ns() - start;
        floor->bytes += bytes->count;
    }
    return NULL;
}

static struct error *measure(const char *path, struct floor *floor)
{
    AUTO(capture_free) struct capture *capture = NULL;
    uint64_t start = monotonic_ns();
    TRY(capture_open(&(struct capture_options){.path = path}, &capture));
    floor->records_ns = monotonic_ns() - start;

    struct tree_pool trees = {.on_packet = ignore_packet};
    byte_vec bytes = {0};
    struct error *error = NULL;
    for (size_t i = 0; i < capture->streams.count && !error; i++)
        error = time_stream(&capture->streams.items[i], &trees, &bytes, floor);
    VEC_FREE(&bytes);
    tree_pool_free(&trees);
    return error;
}

int main(int argc, char **argv)
{
    struct floor floor = {0};
    AUTO(error_free)
    struct error *error =
        argc == 2 ? measure(argv[1], &floor) : error_new(ERROR_USAGE, "give one capture");
    if (error)
        fprintf(stderr, "etmscope-packet-floor: %s\n", error->message);
    else
        printf("%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", floor.records_ns, floor.packets_ns,
               floor.bytes);
    return error ? 2 : 0;
}
