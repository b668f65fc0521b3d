#include "decoder/packets.h"

#include <string.h>

enum {
    // A packet monitor cannot stop OpenCSD, so this is how far it may read in vain.
    FEED_BYTES = 512,
    MOST_ATOMS_IN_PACKET = 24,
    MOST_ATOMS_IN_ELEMENT = 63,
    TRCIDR0_NO_COMMITS_IN_CYCLE_COUNTS = 29,
    TRCIDR0_TRANSACTION_START_IS_NOT_P0 = 30,
    ADDRESS_IS_BRANCH_TARGET = 2, // an exception packet's E1:E0
};

size_t decoder_find_sync(const uint8_t *bytes, size_t size, size_t from)
{
    static const uint8_t sync[SYNC_BYTES] = {[SYNC_BYTES - 1] = 0x80};
    // Eleven zeros in a row hold one of every eleven bytes, and other zeros are rare.
    for (size_t at = from + SYNC_BYTES - 2; at < size; at += SYNC_BYTES - 1) {
        if (likely(bytes[at] != 0))
            continue;
        while (at < size && bytes[at] == 0)
            at++;
        size_t start = at - (SYNC_BYTES - 1);
        if (at < size && start >= from && memcmp(bytes + start, sync, SYNC_BYTES) == 0)
            return start;
    }
    return size;
}

static void read_context(struct packet_reader *reader, const ocsd_etmv4_i_pkt *packet,
                         struct element *element)
{
    const etmv4_context_t *context = &packet->context;
    if (!context->updated)
        return;
    reader->is_aarch64 = context->SF;
    element->has_context = true;
    element->context = (struct pe_context){
        .exception_level = context->EL,
        .is_aarch64 = context->SF,
        .has_context_id = context->updated_c,
        .has_vmid = context->updated_v,
        .context_id = context->ctxtID,
        .vmid = context->VMID,
    };
}

static uint64_t address_of(const struct packet_reader *reader, const ocsd_etmv4_i_pkt *packet)
{
    // On a change to AArch32, OpenCSD leaves the top half of the last 64-bit address in place.
    return reader->is_aarch64 ? packet->v_addr.val : (uint32_t)packet->v_addr.val;
}

static void read_address(const struct packet_reader *reader, const ocsd_etmv4_i_pkt *packet,
                         struct element *element)
{
    element->has_address = true;
    element->is_thumb = packet->v_addr_ISA;
    element->value = address_of(reader, packet);
}

/** OpenCSD before 1.6.1 takes format 2's flag from the wrong byte. */
static uint32_t cycle_count_commits(const struct trace_settings *settings,
                                    const ocsd_etmv4_i_pkt *packet, const uint8_t *bytes)
{
    if (bit_is_set(settings->idr0, TRCIDR0_NO_COMMITS_IN_CYCLE_COUNTS))
        return 0;
    if (packet->type != ETM4_PKT_I_CCNT_F2)
        return packet->pkt_valid.bits.commit_elem_valid ? packet->commit_elements : 0;
    int64_t commits = (bytes[1] >> 4) + (bytes[0] & 1 ? (int64_t)settings->idr8 - 15 : 1);
    return commits > 0 ? (uint32_t)commits : 0;
}

static enum element_kind placeholder_if(bool is_p0)
{
    return is_p0 ? ELEMENT_PLACEHOLDER : ELEMENT_OTHER;
}

/** The kind of a packet whose fields we do not need. */
static enum element_kind bare_kind(const struct trace_settings *settings,
                                   ocsd_etmv4_i_pkt_type type)
{
    switch (type) {
    case ETM4_PKT_I_ASYNC:
        return ELEMENT_SYNC;
    case ETM4_PKT_I_TRACE_ON:
        return ELEMENT_TRACE_ON;
    case ETM4_PKT_I_OVERFLOW:
        return ELEMENT_OVERFLOW;
    case ETM4_PKT_I_DISCARD:
        return ELEMENT_DISCARD;
    case ETE_PKT_I_PE_RESET: // an exception with no address
        return ELEMENT_EXCEPTION;
    case ETM4_PKT_I_EXCEPT_RTN:
        return placeholder_if(settings->profile == PROFILE_V7M);
    case ETM4_PKT_I_FUNC_RET:
        return placeholder_if(settings->profile == PROFILE_V8M);
    case ETE_PKT_I_TRANS_ST:
        return placeholder_if(!bit_is_set(settings->idr0, TRCIDR0_TRANSACTION_START_IS_NOT_P0));
    case ETM4_PKT_I_IGNORE:
    case ETM4_PKT_I_EVENT:
    case ETE_PKT_I_TS_MARKER:
    case ETE_PKT_I_TRANS_COMMIT:
#if OCSD_VER_NUM >= 0x010400
    case ETE_PKT_I_ITE:
#endif
        return ELEMENT_OTHER;
    case ETE_PKT_I_TRANS_FAIL:
        return ELEMENT_TRANSACTION_FAILED;
    default:
        return ELEMENT_BAD;
    }
}

/** Packets that are rare in trace from Linux. */
static void read_rare_packet(struct packet_reader *reader, const ocsd_etmv4_i_pkt *packet,
                             struct element *element)
{
    switch (packet->type) {
    case ETM4_PKT_I_TRACE_INFO:
        element->kind = ELEMENT_TRACE_INFO;
        element->count = packet->pkt_valid.bits.spec_depth_valid ? packet->curr_spec_depth : 0;
        break;
    case ETM4_PKT_I_COMMIT:
        element->kind = ELEMENT_COMMIT;
        element->count = packet->commit_elements;
        break;
    case ETM4_PKT_I_CANCEL_F1:
    case ETM4_PKT_I_CANCEL_F1_MISPRED:
    case ETM4_PKT_I_CANCEL_F2:
    case ETM4_PKT_I_CANCEL_F3:
    case ETM4_PKT_I_MISPREDICT:
        element->kind = ELEMENT_CANCEL;
        element->count = packet->cancel_elements;
        element->is_mispredict = packet->type != ETM4_PKT_I_CANCEL_F1;
        element->added_atoms = packet->atom.num;
        element->value = packet->atom.En_bits;
        break;
    case ETM4_PKT_I_Q:
        element->kind = ELEMENT_Q;
        element->count = packet->Q_pkt.count_present ? packet->Q_pkt.q_count : 0;
        if (packet->Q_pkt.addr_present)
            read_address(reader, packet, element);
        break;
    case ETE_PKT_I_SRC_ADDR_MATCH:
    case ETE_PKT_I_SRC_ADDR_S_IS0:
    case ETE_PKT_I_SRC_ADDR_S_IS1:
    case ETE_PKT_I_SRC_ADDR_L_32IS0:
    case ETE_PKT_I_SRC_ADDR_L_32IS1:
    case ETE_PKT_I_SRC_ADDR_L_64IS0:
    case ETE_PKT_I_SRC_ADDR_L_64IS1:
        element->kind = ELEMENT_SOURCE_ADDRESS;
        read_address(reader, packet, element);
        break;
    default:
        element->kind = bare_kind(reader->settings, packet->type);
        break;
    }
}

/** The types are the packets' header bytes, and these run from an exact match to 64 bits. */
static bool is_plain_address(ocsd_etmv4_i_pkt_type type)
{
    return type >= ETM4_PKT_I_ADDR_MATCH && type <= ETM4_PKT_I_ADDR_L_64IS1;
}

static void read_packet(struct packet_reader *reader, const ocsd_etmv4_i_pkt *packet,
                        const uint8_t *bytes, struct element *element)
{
    if (is_plain_address(packet->type)) {
        element->kind = ELEMENT_ADDRESS;
        read_address(reader, packet, element);
        return;
    }
    switch (packet->type) {
    case ETM4_PKT_I_ADDR_CTXT_L_32IS0:
    case ETM4_PKT_I_ADDR_CTXT_L_32IS1:
    case ETM4_PKT_I_ADDR_CTXT_L_64IS0:
    case ETM4_PKT_I_ADDR_CTXT_L_64IS1:
        read_context(reader, packet, element);
        element->kind = ELEMENT_ADDRESS;
        read_address(reader, packet, element);
        break;
    case ETM4_PKT_I_CTXT:
        read_context(reader, packet, element);
        element->kind = element->has_context ? ELEMENT_CONTEXT : ELEMENT_OTHER;
        break;
    case ETM4_PKT_I_TIMESTAMP:
        element->kind = ELEMENT_TIMESTAMP;
        element->value = packet->ts.timestamp;
        break;
    case ETM4_PKT_I_CCNT_F1:
    case ETM4_PKT_I_CCNT_F2:
    case ETM4_PKT_I_CCNT_F3:
        element->kind = ELEMENT_CYCLES;
        element->value = packet->cycle_count;
        element->count = cycle_count_commits(reader->settings, packet, bytes);
        break;
    default:
        read_rare_packet(reader, packet, element);
        break;
    }
}

/** An exception and its address are one element, though OpenCSD makes them two packets. */
static void complete_exception(struct packet_reader *reader, struct element *element)
{
    const struct element *exception = &reader->exception;
    element->kind = element->kind == ELEMENT_ADDRESS ? ELEMENT_EXCEPTION : ELEMENT_BAD;
    element->offset = exception->offset;
    element->size += exception->size;
    element->count = exception->count;
    element->is_branch_target = exception->is_branch_target;
    reader->awaits_address = false;
}

static void give(struct packet_reader *reader, const struct element *element)
{
    reader->whole_until = (size_t)element->offset + element->size;
    reader->on_element(reader->context, element);
}

static void give_atoms(struct packet_reader *reader)
{
    struct element *atoms = &reader->atoms;
    if (atoms->count && !reader->is_stopped)
        give(reader, atoms);
    atoms->value = atoms->count = atoms->size = 0;
}

NOT_INLINED static void take_other_packet(struct packet_reader *reader, uint32_t offset,
                                          const ocsd_etmv4_i_pkt *packet, uint32_t size,
                                          const uint8_t *bytes)
{
    give_atoms(reader);
    if (unlikely(reader->is_stopped))
        return;
    struct element element = {.offset = offset, .size = size};
    if (unlikely(packet->type == ETM4_PKT_I_EXCEPT && !reader->awaits_address)) {
        element.count = packet->exception_info.exceptionType;
        element.is_branch_target = packet->exception_info.addr_interp == ADDRESS_IS_BRANCH_TARGET;
        reader->exception = element;
        reader->awaits_address = true;
        return;
    }
    read_packet(reader, packet, bytes, &element);
    if (unlikely(reader->awaits_address))
        complete_exception(reader, &element);
    give(reader, &element);
}

NOT_INLINED static void take_address(struct packet_reader *reader, uint32_t offset,
                                     const ocsd_etmv4_i_pkt *packet, uint32_t size,
                                     const uint8_t *bytes)
{
    struct element *atoms = &reader->atoms;
    struct stride stride = {atoms->value, address_of(reader, packet), atoms->count,
                            packet->v_addr_ISA};
    if (likely(atoms->count && reader->on_stride && !reader->is_stopped &&
               reader->on_stride(reader->context, &stride))) {
        atoms->value = atoms->count = atoms->size = 0;
        reader->whole_until = (size_t)offset + size;
    } else {
        take_other_packet(reader, offset, packet, size, bytes);
    }
}

/** Two packets in three are atoms, and cost no more than this. */
static void on_packet(const void *context, ocsd_datapath_op_t operation, ocsd_trc_index_t offset,
                      const void *data, uint32_t size, const uint8_t *bytes)
{
    struct packet_reader *reader = (struct packet_reader *)context;
    const ocsd_etmv4_i_pkt *packet = data;
    if (unlikely(operation != OCSD_OP_DATA))
        return;
    if (packet->type < ETM4_PKT_I_ATOM_F6 || packet->type > ETM4_PKT_I_ATOM_F3 ||
        unlikely(reader->awaits_address)) {
        if (likely(is_plain_address(packet->type)))
            take_address(reader, (uint32_t)offset, packet, size, bytes);
        else
            take_other_packet(reader, (uint32_t)offset, packet, size, bytes);
        return;
    }
    struct element *atoms = &reader->atoms;
    uint64_t bits = packet->atom.En_bits & ((UINT64_C(1) << packet->atom.num) - 1);
    atoms->value |= bits << atoms->count;
    atoms->count += packet->atom.num;
    atoms->offset = (uint32_t)offset - atoms->size;
    atoms->size += size;
    if (atoms->count > MOST_ATOMS_IN_ELEMENT - MOST_ATOMS_IN_PACKET || !reader->joins_atoms)
        give_atoms(reader);
}

struct error *packet_reader_begin(struct packet_reader *reader,
                                  const struct trace_settings *settings, element_fn *on_element,
                                  void *context)
{
    reader->on_element = on_element;
    reader->context = context;
    reader->settings = settings;
    reader->trees.context = reader;
    reader->trees.on_packet = on_packet;
    TRY(tree_pool_get(&reader->trees, settings, &reader->tree));
    packet_reader_reset(reader);
    return NULL;
}

void packet_reader_reset(struct packet_reader *reader)
{
    tree_signal(reader->tree, OCSD_OP_RESET);
    reader->is_stopped = false;
    reader->atoms = (struct element){.kind = ELEMENT_ATOMS};
    reader->awaits_address = false;
    reader->is_aarch64 = true; // until a context says otherwise, keep every bit of an address
    reader->whole_until = 0;
}

void packet_reader_read(struct packet_reader *reader, const uint8_t *bytes, size_t start,
                        size_t end)
{
    for (size_t at = start; at < end && !reader->is_stopped; at += FEED_BYTES) {
        if (!tree_feed(reader->tree, at, bytes + at, (size_t)min_u64(FEED_BYTES, end - at)))
            break;
    }
    give_atoms(reader);
}

void packet_reader_free(struct packet_reader *reader)
{
    tree_pool_free(&reader->trees);
}
