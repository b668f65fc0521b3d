#include "decoder/full_decoder.h"

#include "decoder/exceptions.h"
#include "decoder/instruction.h"
#include "decoder/restate.h"

#include <string.h>

#define MAX_RUN_BYTES MIB // between a branch and an exception

enum {
    HEADER_EXCEPTION = 0x06,
    HEADER_Q = 0xa0,
    HEADER_SOURCE_ADDRESS = 0xb0,
    HEADER_KIND_MASK = 0xf0, // of those two, whose low bits say how the address is given
    TRCIDR0_NO_COMMITS_IN_CYCLE_COUNTS = 1 << 29,
};

static uint32_t read_code(const void *context, ocsd_vaddr_t address, ocsd_mem_space_acc_t space,
                          uint32_t wanted, uint8_t *bytes)
{
    (void)space;
    struct full_decoder *decoder = (struct full_decoder *)context;
    if (decoder->refuses_code || decoder->code_allowance < wanted)
        return 0;
    decoder->code_allowance -= wanted;
    const struct code_region *code = &flow_find_region(decoder->flow, address)->code;
    if (!code->bytes)
        return 0;
    uint32_t size = (uint32_t)min_u64(wanted, code->end - address);
    memcpy(bytes, code->bytes + (address - code->start), size);
    // OpenCSD takes fewer than 4 bytes for none, which would lose a last, narrow T32 instruction.
    if (size == 2 && wanted >= 4 && instruction_size(ISA_T32, bytes) == 2) {
        memset(bytes + size, 0, 2);
        return 4;
    }
    return size;
}

static void lose_position(struct full_decoder *decoder)
{
    decoder->is_located = decoder->has_derived = false;
    return_stack_clear(&decoder->return_stack);
    decoder->has_stale_stack = true;
}

/** The header of the ETMv4 packet that caused an element; 0 for older protocols. */
static uint8_t header_at(const struct full_decoder *decoder, size_t offset)
{
    const struct decoder_input *input = decoder->input;
    return settings_are_etmv4(input->settings) && offset < input->size ? input->bytes[offset] : 0;
}

static bool isa_of(ocsd_isa isa, enum isa *ours)
{
    *ours = isa == ocsd_isa_aarch64 ? ISA_A64 : isa == ocsd_isa_thumb2 ? ISA_T32 : ISA_A32;
    return isa == ocsd_isa_aarch64 || isa == ocsd_isa_thumb2 || isa == ocsd_isa_arm;
}

/** An address packet may lead anywhere, except away from where the code says that it must. */
static void check_arrival(struct full_decoder *decoder, uint64_t address)
{
    if (decoder->has_derived && decoder->derived != address)
        flow_lose_to_contradiction(decoder->flow, 0);
    decoder->has_derived = false;
}

static void follow(struct full_decoder *decoder, const struct scan *last, bool is_q)
{
    const struct range *range = &last->range;
    bool is_open = range_is_taken(range) && exit_is_indirect(range->exit);
    decoder->is_located = !is_open || is_q;
    decoder->has_derived = !is_open && !is_q && settings_are_etmv4(decoder->input->settings);
    decoder->derived = range_is_taken(range) ? last->target.address : range_end(range);
    decoder->position = is_q ? decoder->destination : decoder->derived;
    if (settings_have_return_stack(decoder->input->settings))
        return_stack_follow(&decoder->return_stack, range);
    flow_end_loss(decoder->flow);
}

static enum run_end end_of_run(const struct full_decoder *decoder, uint8_t header,
                               const ocsd_generic_trace_elem *element)
{
    if (header == HEADER_EXCEPTION)
        return RUN_INTERRUPTED;
    if ((header & HEADER_KIND_MASK) == HEADER_SOURCE_ADDRESS)
        return RUN_TO_SOURCE;
    // OpenCSD calls a Q element's last branch taken, wherever it led.
    if ((header & HEADER_KIND_MASK) == HEADER_Q)
        return run_end_of_q(element->en_addr, decoder->destination);
    return element->last_instr_exec ? RUN_TAKEN : RUN_NOT_TAKEN;
}

/** Ends the ranges until the next address. */
static void distrust_position(struct full_decoder *decoder)
{
    lose_position(decoder);
    decoder->is_contradicted = true;
}

static void take_range(struct full_decoder *decoder, size_t offset,
                       const ocsd_generic_trace_elem *element)
{
    uint8_t header = header_at(decoder, offset);
    bool is_before_exception = header == HEADER_EXCEPTION;
    bool is_q = (header & HEADER_KIND_MASK) == HEADER_Q;
    struct position start = {.address = element->st_addr};
    if (!isa_of(element->isa, &start.isa))
        return;
    if (decoder->is_contradicted || (is_before_exception && !decoder->is_located)) {
        // Older protocols' packets are not looked at, so take an indirect branch for an address.
        if (!header && element->last_instr_exec && element->last_i_type == OCSD_INSTR_BR_INDIRECT)
            decoder->is_contradicted = false;
        return;
    }

    // OpenCSD walks on even from beyond an exception's return address.
    if (is_before_exception && start.address > decoder->destination) {
        flow_skip(decoder->flow, 0, 0);
        distrust_position(decoder);
        return;
    }
    if (start.isa != ISA_A64 && start.address > UINT32_MAX) { // only damaged trace leads there
        flow_lose(decoder->flow, (struct loss){.reason = GAP_BAD_PACKET});
        distrust_position(decoder);
        return;
    }
    check_arrival(decoder, start.address);
    struct scan last = {0};
    if (scan_add_run(decoder->flow, start, element->en_addr, end_of_run(decoder, header, element),
                     &last)) {
        decoder->atoms_followed += last.range.exit != EXIT_PLAIN;
        follow(decoder, &last, is_q);
    } else {
        distrust_position(decoder);
    }
}

static void take_missing_code(struct full_decoder *decoder, uint64_t address)
{
    if (decoder->is_contradicted || decoder->refuses_code)
        return;
    const struct code_region *code = &flow_find_region(decoder->flow, address)->code;
    flow_lose(decoder->flow,
              (struct loss){code->bytes ? GAP_MISSING_CODE : code->fault, address, code->origin});
    lose_position(decoder);
}

static void take_exception(struct full_decoder *decoder, const ocsd_generic_trace_elem *element)
{
    // OpenCSD 1.5 does not call a tail-chained exception's address a return address.
    bool has_address = element->excep_ret_addr || element->en_addr == TAIL_CHAINED;
    uint64_t return_address = has_address ? element->en_addr : 0;
    bool has_path = decoder->is_located && !(has_address && decoder->position > return_address);
    if (element->excep_ret_addr_br_tgt)
        check_arrival(decoder, return_address);
    else if (!has_path && return_address != TAIL_CHAINED &&
             settings_are_etmv4(decoder->input->settings))
        flow_skip(decoder->flow, 0, 0);
    if (decoder->flow->has_context) {
        flow_add_exception(decoder->flow, element->exception_number, return_address);
        flow_end_loss(decoder->flow);
    }
    decoder->has_derived = decoder->is_contradicted = false;
    decoder->is_located |= element->excep_ret_addr_br_tgt;
    decoder->position = return_address;
}

static void take_context(struct full_decoder *decoder, const ocsd_pe_context *context)
{
    flow_set_context(decoder->flow,
                     &(struct pe_context){
                         .exception_level =
                             context->el_valid ? context->exception_level : EXCEPTION_LEVEL_UNKNOWN,
                         .is_aarch64 = context->bits64,
                         .has_context_id = context->ctxt_id_valid,
                         .has_vmid = context->vmid_valid,
                         .context_id = context->context_id,
                         .vmid = context->vmid,
                     });
    // OpenCSD does this itself, except for older protocols and for a context inside an exception.
    full_decoder_forget_code(decoder);
}

static void take_restart(struct full_decoder *decoder, const ocsd_generic_trace_elem *element)
{
    if (element->trace_on_reason == TRACE_ON_OVERFLOW)
        flow_lose(decoder->flow, (struct loss){.reason = GAP_OVERFLOW});
    else
        flow_add_pause(decoder->flow, decoder->has_derived ? decoder->derived : 0);
    decoder->is_located = decoder->has_derived = decoder->is_contradicted = false;
}

static void take_time(struct full_decoder *decoder, const ocsd_generic_trace_elem *element)
{
    flow_add_timestamp(decoder->flow, element->timestamp);
    if (settings_are_etmv4(decoder->input->settings))
        return;
    decoder->flow->lookahead->last_timestamp = element->timestamp;
    if (decoder->flow->choice.follows_time) {
        flow_note_time(decoder->flow);
        full_decoder_forget_code(decoder);
    }
}

void full_decoder_reach(struct full_decoder *decoder, size_t offset)
{
    if (decoder->awaits_hand_over && offset >= decoder->hand_over_offset) {
        decoder->awaits_hand_over = false;
        flow_drop_output(decoder->flow);
    }
}

static void reach_addresses(struct full_decoder *decoder, size_t offset)
{
    while (decoder->addresses_reached < decoder->address_offsets.count &&
           decoder->address_offsets.items[decoder->addresses_reached] < offset) {
        decoder->addresses_reached++;
        decoder->is_located = true;
        decoder->is_contradicted = false;
    }
    if (decoder->addresses_reached == decoder->address_offsets.count)
        decoder->addresses_reached = decoder->address_offsets.count = 0;
}

static ocsd_datapath_resp_t on_element(const void *context, ocsd_trc_index_t offset,
                                       uint8_t trace_id, const ocsd_generic_trace_elem *element)
{
    (void)trace_id;
    struct full_decoder *decoder = (struct full_decoder *)context;
    if (!settings_are_etmv4(decoder->input->settings))
        offset = 0; // it is not needed, and in damaged ETMv3 trace OpenCSD can leave it unset
    if (offset >= INJECTED_OFFSET && element->elem_type != OCSD_GEN_TRC_ELEM_NO_SYNC)
        return OCSD_RESP_CONT;
    full_decoder_reach(decoder, offset);
    reach_addresses(decoder, offset);

    switch (element->elem_type) {
    case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
        take_range(decoder, offset, element);
        break;
    case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
        take_context(decoder, &element->context);
        break;
    case OCSD_GEN_TRC_ELEM_EXCEPTION:
        take_exception(decoder, element);
        break;
    case OCSD_GEN_TRC_ELEM_TRACE_ON:
        take_restart(decoder, element);
        break;
    case OCSD_GEN_TRC_ELEM_TIMESTAMP:
        take_time(decoder, element);
        return OCSD_RESP_CONT; // its cycle count overlaps the others
    case OCSD_GEN_TRC_ELEM_ADDR_NACC:
        take_missing_code(decoder, element->st_addr);
        break;
    case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
    case OCSD_GEN_TRC_ELEM_ADDR_UNKNOWN:
        flow_lose(decoder->flow, (struct loss){.reason = GAP_UNKNOWN_PATH});
        decoder->has_derived = false;
        break;
    case OCSD_GEN_TRC_ELEM_MEMTRANS:
        if (element->mem_trans == OCSD_MEM_TRANS_FAIL) {
            flow_add_pause(decoder->flow, 0);
            decoder->has_derived = false;
        }
        break;
    case OCSD_GEN_TRC_ELEM_NO_SYNC:
        if (element->unsync_eot_info == UNSYNC_BAD_PACKET)
            flow_lose(decoder->flow, (struct loss){.reason = GAP_BAD_PACKET});
        lose_position(decoder);
        break;
    default:
        break;
    }
    if (element->has_cc)
        flow_add_cycles(decoder->flow, element->cycle_count);
    return OCSD_RESP_CONT;
}

static void forget_trace(struct full_decoder *decoder)
{
    lose_position(decoder);
    decoder->has_stale_stack = decoder->is_contradicted = decoder->refuses_code = false;
    decoder->addresses_reached = decoder->address_offsets.count = 0;
}

struct error *full_decoder_begin(struct full_decoder *decoder, const struct decoder_input *input,
                                 struct flow *flow)
{
    decoder->flow = flow;
    decoder->input = input;
    decoder->awaits_hand_over = false;
    decoder->trees.context = decoder;
    decoder->trees.on_element = on_element;
    decoder->trees.read_code = read_code;
    struct trace_settings settings = *input->settings;
    if (restate_is_needed(&settings)) {
        settings.idr8 = 0;
        settings.idr0 |= TRCIDR0_NO_COMMITS_IN_CYCLE_COUNTS;
    }
    TRY(tree_pool_get(&decoder->trees, &settings, &decoder->tree));
    forget_trace(decoder);
    full_decoder_forget_code(decoder);
    return NULL;
}

bool full_decoder_feed(struct full_decoder *decoder, size_t offset, const uint8_t *bytes,
                       size_t size)
{
    // Given a damaged return address, it would walk on over every branch to the end of the map.
    decoder->code_allowance =
        header_at(decoder, offset) == HEADER_EXCEPTION ? MAX_RUN_BYTES : SIZE_MAX;
    return tree_feed(decoder->tree, offset, bytes, size);
}

void full_decoder_note_address(struct full_decoder *decoder, const struct element *element)
{
    decoder->position = element->value;
    if (!VEC_PUSH(&decoder->address_offsets, element->offset))
        decoder->flow->is_out_of_memory = true;
}

bool full_decoder_will_be_located(const struct full_decoder *decoder)
{
    return decoder->is_located || decoder->addresses_reached < decoder->address_offsets.count;
}

void full_decoder_forget_code(struct full_decoder *decoder)
{
    if (!tree_forget_code(&decoder->trees, decoder->tree))
        decoder->flow->is_out_of_memory = true;
}

void full_decoder_stop(struct full_decoder *decoder)
{
    tree_signal(decoder->tree, OCSD_OP_EOT);
    tree_signal(decoder->tree, OCSD_OP_RESET);
    full_decoder_reach(decoder, SIZE_MAX);
    forget_trace(decoder);
}

void full_decoder_free(struct full_decoder *decoder)
{
    tree_pool_free(&decoder->trees);
    VEC_FREE(&decoder->address_offsets);
}
