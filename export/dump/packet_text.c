#include "export/dump/packet_text.h"

#include "decoder/packet_lister.h"

#include <inttypes.h>

struct packet_printer {
    struct output *output;
    const struct stream *stream;
    struct packet_lister *lister;
    byte_vec slice;
};

static void write_owner(struct output *output, const struct stream *stream)
{
    output_string(output, "0x");
    output_hex(output, stream->trace_id, 0, ' ');
    output_string(output, " cpu=");
    output_signed(output, stream->cpu, 0, ' ');
}

static void begin_comment(struct output *output, const struct stream *stream)
{
    output_string(output, "# ");
    write_owner(output, stream);
}

static void write_packet(void *context, const struct listed_packet *packet)
{
    const struct packet_printer *printer = context;
    struct output *output = printer->output;
    if (!packet->text) {
        begin_comment(output, printer->stream);
        output_printf(output, " skipped offset=0x%" PRIx64 " bytes=%zu\n", packet->offset,
                      packet->size);
        return;
    }
    write_owner(output, printer->stream);
    output_string(output, " 0x");
    output_hex(output, packet->offset, 0, ' ');
    output_string(output, " [");
    for (size_t i = 0; i < packet->size; i++) {
        if (i > 0)
            output_char(output, ' ');
        output_hex(output, packet->bytes[i], 2, '0');
    }
    output_string(output, "] ");
    output_string(output, packet->text);
    output_char(output, '\n');
}

static void write_loss(struct output *output, const struct stream *stream)
{
    begin_comment(output, stream);
    output_printf(output, " gap %s", gap_reason_name(stream->loss));
    if (stream->bytes)
        output_printf(output, " bytes=%" PRIu64, stream->bytes);
    output_char(output, '\n');
}

static struct error *write_stream(struct packet_printer *printer, const struct stream *stream)
{
    if (stream->loss != GAP_NONE) {
        write_loss(printer->output, stream);
        return NULL;
    }
    printer->stream = stream;
    TRY(packet_lister_begin(printer->lister, &stream->unit->settings));
    begin_comment(printer->output, stream);
    output_printf(printer->output, " stream %s bytes=%" PRIu64 " piece=0x%" PRIx64 "\n",
                  trace_protocol_name(stream->unit->settings.protocol), stream->bytes,
                  stream->piece->offset);
    for (size_t i = 0; i < stream->slices.count && !printer->output->failure; i++) {
        struct stream_reader reader;
        TRY(stream_read_slice(&reader, stream, i, &printer->slice));
        packet_lister_feed(printer->lister, printer->slice.items, printer->slice.count);
    }
    packet_lister_end(printer->lister);
    return NULL;
}

struct error *packet_text_write(struct output *output, const struct capture *capture,
                                const struct filter *filter, size_t *stream_count)
{
    struct packet_printer printer = {.output = output};
    TRY(packet_lister_new(write_packet, &printer, &printer.lister));
    struct error *error = NULL;
    *stream_count = 0;
    VEC_FOR (stream, &capture->streams) {
        if (!filter_passes_task(filter, &(struct event){.cpu = stream->cpu}))
            continue;
        ++*stream_count;
        error = write_stream(&printer, stream);
        if (error || output->failure)
            break;
    }
    packet_lister_free(printer.lister);
    VEC_FREE(&printer.slice);
    return error;
}
