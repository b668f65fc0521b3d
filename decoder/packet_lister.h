// Lists a stream's packets in OpenCSD's own words, for any protocol. It reads no code, and keeps
// no more of the stream than one packet.
#pragma once

#include "base/error.h"
#include "base/trace_unit.h"

/** Valid during the callback only. */
struct listed_packet {
    uint64_t offset; // in the stream
    const uint8_t *bytes;
    size_t size;
    const char *text; // NULL for bytes at which OpenCSD gave up; `bytes` is then NULL too
};

typedef void packet_listener_fn(void *context, const struct listed_packet *packet);

struct packet_lister;

MUST_CHECK struct error *packet_lister_new(packet_listener_fn *on_packet, void *context,
                                           struct packet_lister **out);
void packet_lister_free(struct packet_lister *lister);
DEFINE_AUTO(packet_lister_free, packet_lister)

MUST_CHECK struct error *packet_lister_begin(struct packet_lister *lister,
                                             const struct trace_settings *settings);

/** Takes the stream's next bytes, which may end inside a packet. */
void packet_lister_feed(struct packet_lister *lister, const uint8_t *bytes, size_t size);

/** Lists an unfinished last packet, if there is one. */
void packet_lister_end(struct packet_lister *lister);
