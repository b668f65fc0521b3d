// Takes the place of perfetto_packets.c in a build without libprotobuf-c.
#include "export/views/perfetto_packets.h"

static struct error *left_out(void)
{
    return error_new(ERROR_UNSUPPORTED,
                     "this etmscope was built without libprotobuf-c, which --format perfetto "
                     "needs; use a full build");
}

struct error *perfetto_packets_new(struct output *output, struct perfetto_packets **out)
{
    (void)output;
    *out = NULL;
    return left_out();
}

void perfetto_packets_free(struct perfetto_packets *packets)
{
    (void)packets;
}

struct error *perfetto_describe(struct perfetto_packets *packets,
                                const struct perfetto_track *track)
{
    (void)packets;
    (void)track;
    return left_out();
}

struct error *perfetto_write(struct perfetto_packets *packets, const struct perfetto_event *event)
{
    (void)packets;
    (void)event;
    return left_out();
}
