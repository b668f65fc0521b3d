// Turns ETMv4 and ETE bytes into elements, with OpenCSD's packet processor, and mends its faults.
#pragma once

#include "decoder/element.h"
#include "decoder/tree.h"

/** Must not move once it has been used. A zeroed one is ready for packet_reader_begin(). */
struct packet_reader {
    element_fn *on_element;
    /** Optional. Offered joined atoms and the plain address after them; false if it takes neither.
     */
    bool (*on_stride)(void *context, const struct stride *stride);
    void *context;
    bool joins_atoms;   // gives a row of atom packets as one element
    bool is_stopped;    // set it from on_element to skip the rest of what is being read
    size_t whole_until; // the end of the last element
    const struct trace_settings *settings;
    struct tree_pool trees;
    dcd_tree_handle_t tree;
    bool awaits_address; // `exception` has had its first packet
    bool is_aarch64;
    struct element exception;
    struct element atoms; // not yet given
};

MUST_CHECK struct error *packet_reader_begin(struct packet_reader *reader,
                                             const struct trace_settings *settings,
                                             element_fn *on_element, void *context);

/**
 * Reads bytes[@start, @end), where @start is a sync point or the end of the last read. The last
 * element was cut short if `whole_until` is then less than @end.
 */
void packet_reader_read(struct packet_reader *reader, const uint8_t *bytes, size_t start,
                        size_t end);

/** Forgets everything, as is needed after a stop or a cut packet. Read on from a sync point. */
void packet_reader_reset(struct packet_reader *reader);

void packet_reader_free(struct packet_reader *reader);
