#include "export/views/perfetto_packets.h"

#include "base/table.h"
#include "base/text.h"
#include "base/vec.h"

#include <perfetto.pb-c.h>

enum {
    SEQUENCE_ID = 1, // Perfetto drops the events of packets that have none
    SEQUENCE_STATE_CLEARED = 1,
    SEQUENCE_NEEDS_STATE = 2,
};

struct perfetto_packets {
    struct output *output;
    bool has_begun;
    struct table name_ids;
    byte_vec packed;
    VEC(char *) escaped; // the strings of the packet in hand
};

struct error *perfetto_packets_new(struct output *output, struct perfetto_packets **out)
{
    TRY_ALLOC(*out = calloc(1, sizeof(**out)));
    (*out)->output = output;
    return NULL;
}

static void drop_strings(struct perfetto_packets *packets)
{
    VEC_FOR (text, &packets->escaped)
        free(*text);
    packets->escaped.count = 0;
}

void perfetto_packets_free(struct perfetto_packets *packets)
{
    if (!packets)
        return;
    drop_strings(packets);
    VEC_FREE(&packets->escaped);
    VEC_FREE(&packets->packed);
    table_free(&packets->name_ids);
    free(packets);
}

/** A copy that lasts until the packet is written, or NULL if there is no memory. */
static char *escape(struct perfetto_packets *packets, const char *text)
{
    char *escaped = VEC_RESERVE(&packets->escaped, 1) ? text_escape(text) : NULL;
    if (escaped)
        packets->escaped.items[packets->escaped.count++] = escaped;
    return escaped;
}

static struct error *write_packet(struct perfetto_packets *packets, Pf__Packet *packet)
{
    packet->sequence_id = SEQUENCE_ID;
    if (!packets->has_begun)
        packet->sequence_flags |= SEQUENCE_STATE_CLEARED;
    packet->has_sequence_flags = packet->sequence_flags != 0;
    packets->has_begun = true;

    Pf__Trace trace = PF__TRACE__INIT;
    trace.packet = packet;
    size_t size = pf__trace__get_packed_size(&trace);
    TRY_ALLOC(VEC_RESERVE(&packets->packed, size));
    pf__trace__pack(&trace, packets->packed.items);
    output_bytes(packets->output, packets->packed.items, size);
    drop_strings(packets);
    return packets->output->failure ? output_flush(packets->output) : NULL;
}

struct error *perfetto_describe(struct perfetto_packets *packets,
                                const struct perfetto_track *track)
{
    char *name = escape(packets, track->name);
    TRY_ALLOC(name);
    Pf__Thread thread = PF__THREAD__INIT;
    thread.pid = track->pid;
    thread.tid = track->tid;
    thread.name = name;
    Pf__Process process = PF__PROCESS__INIT;
    process.pid = track->pid;
    process.name = name;

    Pf__Track descriptor = PF__TRACK__INIT;
    descriptor.uuid = track->id;
    if (track->tid)
        descriptor.thread = &thread;
    else if (track->pid)
        descriptor.process = &process;
    else
        descriptor.name = name;
    Pf__Packet packet = PF__PACKET__INIT;
    packet.track = &descriptor;
    return write_packet(packets, &packet);
}

/** Gives @text its ID, in a packet of its own when it is first met. */
static struct error *intern(struct perfetto_packets *packets, const char *text, uint64_t *id)
{
    *id = table_get_number(&packets->name_ids, (uintptr_t)text, 0);
    if (likely(*id))
        return NULL;
    Pf__Name name = PF__NAME__INIT;
    name.id = *id = packets->name_ids.count + 1;
    TRY_ALLOC(name.text = escape(packets, text));
    TRY_ALLOC(table_put_number(&packets->name_ids, (uintptr_t)text, 0, (size_t)*id));
    Pf__Interned interned = PF__INTERNED__INIT;
    interned.event_name = &name;
    Pf__Packet packet = PF__PACKET__INIT;
    packet.interned = &interned;
    packet.sequence_flags = SEQUENCE_NEEDS_STATE;
    return write_packet(packets, &packet);
}

static struct error *fill_argument(struct perfetto_packets *packets,
                                   const struct perfetto_argument *value, Pf__Argument *argument)
{
    pf__argument__init(argument);
    TRY_ALLOC(argument->name = escape(packets, value->name));
    switch (value->kind) {
    case ARGUMENT_UNSIGNED:
        argument->value_case = PF__ARGUMENT__VALUE_UNSIGNED_NUMBER;
        argument->unsigned_number = value->number;
        break;
    case ARGUMENT_SIGNED:
        argument->value_case = PF__ARGUMENT__VALUE_SIGNED_NUMBER;
        argument->signed_number = (int64_t)value->number;
        break;
    case ARGUMENT_ADDRESS:
        argument->value_case = PF__ARGUMENT__VALUE_ADDRESS;
        argument->address = value->number;
        break;
    case ARGUMENT_TEXT:
        argument->value_case = PF__ARGUMENT__VALUE_TEXT;
        TRY_ALLOC(argument->text = escape(packets, value->text));
        break;
    }
    return NULL;
}

struct error *perfetto_write(struct perfetto_packets *packets, const struct perfetto_event *event)
{
    static const Pf__Event__Type types[] = {
        [PERFETTO_BEGIN] = PF__EVENT__TYPE__BEGIN,
        [PERFETTO_END] = PF__EVENT__TYPE__END,
        [PERFETTO_INSTANT] = PF__EVENT__TYPE__INSTANT,
    };
    Pf__Event message = PF__EVENT__INIT;
    message.type = types[event->kind];
    message.track_uuid = event->track_id;
    message.has_name_id = event->name != NULL;
    if (event->name)
        TRY(intern(packets, event->name, &message.name_id));

    Pf__Argument arguments[MAX_ARGUMENTS];
    Pf__Argument *argument_list[MAX_ARGUMENTS];
    for (size_t i = 0; i < event->argument_count; i++) {
        TRY(fill_argument(packets, &event->arguments[i], &arguments[i]));
        argument_list[i] = &arguments[i];
    }
    message.arguments = argument_list;
    message.n_arguments = event->argument_count;

    Pf__Packet packet = PF__PACKET__INIT;
    packet.has_timestamp = true;
    packet.timestamp = event->time_ns;
    packet.event = &message;
    packet.sequence_flags = event->name ? SEQUENCE_NEEDS_STATE : 0;
    return write_packet(packets, &packet);
}
