#include "decoder/packet_lister.h"

#include "decoder/tree.h"

#include <pthread.h>
#include <string.h>

enum {
    TEXT_BYTES = 512,
    UNSYNCED_BYTES_A_LINE = 16,
};

static const uint8_t ptm_sync[] = {0, 0, 0, 0, 0, 0x80};

struct packet_lister {
    packet_listener_fn *on_packet;
    void *context;
    struct tree_pool pool;
    dcd_tree_handle_t tree;
    ocsd_trace_protocol_t protocol;
    uint64_t fed;    // bytes of the stream so far
    uint64_t listed; // those of them that the listener has seen

    bool seeks_ptm_sync;
    uint8_t unsynced[UNSYNCED_BYTES_A_LINE + sizeof(ptm_sync)];
    size_t unsynced_count;
};

// OpenCSD formats numbers in one buffer for the whole process.
static pthread_mutex_t printer_lock = PTHREAD_MUTEX_INITIALIZER;

static void describe(ocsd_trace_protocol_t protocol, const void *packet, char text[TEXT_BYTES])
{
    pthread_mutex_lock(&printer_lock);
    ocsd_pkt_str(protocol, packet, text, TEXT_BYTES);
    pthread_mutex_unlock(&printer_lock);
    for (size_t length = strlen(text); length && strchr(" ;", text[length - 1]); length--)
        text[length - 1] = '\0';
}

static void list(struct packet_lister *lister, const uint8_t *bytes, size_t size, const char *text)
{
    if (size)
        lister->on_packet(lister->context,
                          &(struct listed_packet){lister->listed, bytes, size, text});
    lister->listed += size;
}

static void monitor(const void *context, const ocsd_datapath_op_t operation,
                    const ocsd_trc_index_t index, const void *packet, const uint32_t size,
                    const uint8_t *bytes)
{
    (void)index; // it has only 32 bits, and packets follow on from each other
    struct packet_lister *lister = (struct packet_lister *)context;
    if (operation != OCSD_OP_DATA || !packet || size == 0)
        return;
    char text[TEXT_BYTES];
    describe(lister->protocol, packet, text);
    list(lister, bytes, size, text);
}

struct error *packet_lister_new(packet_listener_fn *on_packet, void *context,
                                struct packet_lister **out)
{
    struct packet_lister *lister = calloc(1, sizeof(*lister));
    TRY_ALLOC(lister);
    lister->on_packet = on_packet;
    lister->context = context;
    lister->pool = (struct tree_pool){.context = lister, .on_packet = monitor};
    *out = lister;
    return NULL;
}

void packet_lister_free(struct packet_lister *lister)
{
    if (!lister)
        return;
    tree_pool_free(&lister->pool);
    free(lister);
}

struct error *packet_lister_begin(struct packet_lister *lister,
                                  const struct trace_settings *settings)
{
    lister->fed = lister->listed = lister->unsynced_count = 0;
    lister->seeks_ptm_sync = settings->protocol == PROTOCOL_PTM;
    lister->protocol = settings->protocol == PROTOCOL_PTM ? OCSD_PROTOCOL_PTM : OCSD_PROTOCOL_ETMV3;
    if (settings_are_etmv4(settings))
        lister->protocol = OCSD_PROTOCOL_ETMV4I;
    return tree_pool_get(&lister->pool, settings, &lister->tree);
}

/** Owns up to the bytes before @end that no packet has shown. */
static void skip_to(struct packet_lister *lister, uint64_t end)
{
    if (end > lister->listed)
        list(lister, NULL, (size_t)(end - lister->listed), NULL);
}

static void list_unsynced(struct packet_lister *lister, size_t count)
{
    list(lister, lister->unsynced, count, "NOTSYNC : before the first A-sync");
    lister->unsynced_count -= count;
    memmove(lister->unsynced, lister->unsynced + count, lister->unsynced_count);
}

/** OpenCSD's own search counts twice the zeros that end a call, and then points past its input. */
static void seek_ptm_sync(struct packet_lister *lister, uint8_t byte)
{
    if (lister->unsynced_count == sizeof(lister->unsynced))
        list_unsynced(lister, UNSYNCED_BYTES_A_LINE);
    lister->unsynced[lister->unsynced_count++] = byte;
    const uint8_t *sync =
        memmem(lister->unsynced, lister->unsynced_count, ptm_sync, sizeof(ptm_sync));
    if (!sync)
        return;
    list_unsynced(lister, (size_t)(sync - lister->unsynced));
    lister->unsynced_count = 0;
    lister->seeks_ptm_sync = false;
    tree_feed(lister->tree, 0, ptm_sync, sizeof(ptm_sync));
}

void packet_lister_feed(struct packet_lister *lister, const uint8_t *bytes, size_t size)
{
    uint64_t start = lister->fed;
    lister->fed += size;
    for (size_t at = 0; at < size;) {
        if (lister->seeks_ptm_sync) {
            seek_ptm_sync(lister, bytes[at++]);
            continue;
        }
        if (tree_feed(lister->tree, at, bytes + at, size - at))
            return;
        // OpenCSD has given up: start afresh after its last packet.
        at = (size_t)(clamp_u64(lister->listed, start + at + 1, lister->fed) - start);
        skip_to(lister, start + at);
        tree_signal(lister->tree, OCSD_OP_RESET);
        lister->seeks_ptm_sync = lister->protocol == OCSD_PROTOCOL_PTM;
    }
}

void packet_lister_end(struct packet_lister *lister)
{
    list_unsynced(lister, lister->unsynced_count);
    tree_signal(lister->tree, OCSD_OP_EOT);
    skip_to(lister, lister->fed);
}
