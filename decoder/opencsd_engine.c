// The `opencsd` engine: passes packets on to OpenCSD's full decoder one at a time, and keeps from
// it those that it would get wrong. With an empty return stack, 1.3.3 uses freed memory.
//
// The care taken here relies on each atom being decoded as it is fed. So speculation, in
// which 1.3.3 also crashes, is resolved first, and OpenCSD sees only what was committed.
#include "decoder/engine.h"
#include "decoder/full_decoder.h"
#include "decoder/restate.h"
#include "decoder/speculation.h"

#include <string.h>

enum {
    HEADER_TRACE_ON = 0x04,
    HEADER_MATCH_OLDEST_ADDRESS = 0x92,
    HEADER_ONE_ATOM = 0xf6, // one more if taken
};

struct opencsd_engine {
    struct engine engine;
    struct full_decoder decoder;
    bool has_unflushed; // elements that OpenCSD holds until the next P0 element
    struct speculation speculation;
    bool has_refused; // a committed element
    bool has_waiting_q;
    struct element waiting_q; // until its address comes, which OpenCSD must get with it
};

static struct full_decoder *decoder_of(struct engine *engine)
{
    return &((struct opencsd_engine *)engine)->decoder;
}

static void inject(struct full_decoder *decoder, const uint8_t *bytes, size_t size)
{
    full_decoder_feed(decoder, INJECTED_OFFSET, bytes, size);
}

/** This disturbs the address history, which only restated packets do without. */
static void go_to(struct full_decoder *decoder, uint64_t address, bool is_thumb)
{
    struct restated packet = restate_address(address, is_thumb);
    inject(decoder, packet.bytes, packet.size);
    decoder->position = address;
    decoder->is_located = true;
    decoder->is_contradicted = false;
}

/** A Trace On empties OpenCSD's return stack, and changes nothing else. */
static void empty_return_stack(struct full_decoder *decoder)
{
    inject(decoder, &(uint8_t){HEADER_TRACE_ON}, 1);
    return_stack_clear(&decoder->return_stack);
    decoder->has_stale_stack = false;
}

/** An address cancels a pending pop. Three of these leave the address history as it was. */
static void cancel_pop(struct full_decoder *decoder)
{
    static const uint8_t matches[] = {HEADER_MATCH_OLDEST_ADDRESS, HEADER_MATCH_OLDEST_ADDRESS,
                                      HEADER_MATCH_OLDEST_ADDRESS};
    inject(decoder, matches, sizeof(matches));
    return_stack_settle(&decoder->return_stack, false);
}

/** Makes sure that the pop which OpenCSD is about to make, or not, is the right one. */
static void prepare_return_stack(struct full_decoder *decoder, const struct element *element)
{
    struct return_stack *stack = &decoder->return_stack;
    bool is_exception = element->kind == ELEMENT_EXCEPTION;
    if (decoder->has_stale_stack && settings_have_return_stack(decoder->input->settings))
        empty_return_stack(decoder);
    if (!stack->is_pop_pending)
        return;

    bool pops = is_exception ? return_stack_pops_at(stack, element) : stack->depth > 0;
    // After an indirect call OpenCSD would pop what that call has just pushed.
    if (pops && !stack->is_push_pending) {
        decoder->position = return_stack_candidate(stack)->address;
        return_stack_settle(stack, true);
        decoder->is_located = true;
    } else if (is_exception && element->is_branch_target && !pops) {
        cancel_pop(decoder);
    } else {
        empty_return_stack(decoder);
    }
}

/** Makes OpenCSD give up the elements that it holds back. This costs it its position. */
static void flush(struct full_decoder *decoder)
{
    empty_return_stack(decoder);
    decoder->refuses_code = true;
    inject(decoder, &(uint8_t){HEADER_ONE_ATOM}, 1);
    decoder->refuses_code = false;
}

static bool feed_element(struct full_decoder *decoder, const struct element *element)
{
    const uint8_t *packet = decoder->input->bytes + element->offset;
    if (!restate_is_needed(decoder->input->settings))
        return full_decoder_feed(decoder, element->offset, packet, element->size);
    struct restated restated = restate(element, packet);
    return !restated.size ||
           full_decoder_feed(decoder, element->offset, restated.bytes, restated.size);
}

/** Makes a gap of @element, which OpenCSD is not given since it has no position to go on from. */
static void skip(struct opencsd_engine *opencsd, const struct element *element, uint64_t branches)
{
    if (opencsd->has_unflushed)
        flush(&opencsd->decoder);
    opencsd->has_unflushed = false;
    full_decoder_reach(&opencsd->decoder, element->offset);
    flow_skip(opencsd->decoder.flow, 0, branches);
}

static bool take_atoms(struct opencsd_engine *opencsd, const struct element *element)
{
    struct full_decoder *decoder = &opencsd->decoder;
    for (uint32_t i = 0; i < element->count; i++) {
        prepare_return_stack(decoder, element);
        uint64_t followed_before = decoder->atoms_followed;
        if (full_decoder_will_be_located(decoder)) {
            uint8_t atom = (uint8_t)(HEADER_ONE_ATOM + bit_is_set(element->value, i));
            if (!full_decoder_feed(decoder, element->offset, &atom, 1))
                return false;
            opencsd->has_unflushed = false;
        }
        if (decoder->atoms_followed == followed_before)
            skip(opencsd, element, 1);
    }
    return true;
}

static bool take_exception(struct full_decoder *decoder, const struct element *element)
{
    prepare_return_stack(decoder, element);
    // From a stale position it would walk on to the end of the map.
    decoder->refuses_code = !full_decoder_will_be_located(decoder);
    bool is_sound = feed_element(decoder, element);
    decoder->refuses_code = false;
    return is_sound;
}

/** A return that is still waiting for its target must have it before the stack is emptied. */
static void prepare_trace_info(struct full_decoder *decoder)
{
    const struct position *target = return_stack_candidate(&decoder->return_stack);
    if (target) // the Trace Info then clears the address history
        go_to(decoder, target->address, target->isa == ISA_T32);
    return_stack_clear(&decoder->return_stack);
}

/**
 * A Q element or a source address, each of which tells of a run from the position. With none,
 * OpenCSD would go from a stale one, or from one that was never set.
 */
static bool take_run(struct opencsd_engine *opencsd, const struct element *element)
{
    struct full_decoder *decoder = &opencsd->decoder;
    // It does not pop before either, and would do so at the next atom.
    if (decoder->return_stack.is_pop_pending &&
        settings_have_return_stack(decoder->input->settings))
        empty_return_stack(decoder);

    bool has_start = full_decoder_will_be_located(decoder);
    if (!has_start) {
        skip(opencsd, element, 0);
        go_to(decoder, element->value, element->is_thumb);
    }
    opencsd->has_unflushed = false;
    if (element->kind == ELEMENT_SOURCE_ADDRESS)
        return feed_element(decoder, element);
    full_decoder_note_address(decoder, element);
    return !has_start || feed_element(decoder, element);
}

static bool take_whole(struct opencsd_engine *opencsd, const struct element *element)
{
    struct full_decoder *decoder = &opencsd->decoder;
    struct flow *flow = decoder->flow;
    if (element_is_p0(element) && flow->is_scope_stale && flow->choice.follows_time)
        full_decoder_forget_code(decoder);
    if (element->kind == ELEMENT_ADDRESS) {
        full_decoder_note_address(decoder, element);
        return_stack_settle(&decoder->return_stack, false);
    }
    if (element->kind == ELEMENT_ATOMS)
        return take_atoms(opencsd, element);
    if (element->kind == ELEMENT_Q || element->kind == ELEMENT_SOURCE_ADDRESS)
        return take_run(opencsd, element);
    opencsd->has_unflushed = !element_is_p0(element);
    if (element->kind == ELEMENT_EXCEPTION)
        return take_exception(decoder, element);
    if (element->kind == ELEMENT_TRACE_INFO)
        prepare_trace_info(decoder);
    if (element->kind == ELEMENT_TRACE_ON)
        return_stack_clear(&decoder->return_stack);
    return feed_element(decoder, element);
}

static bool take_certain(struct engine *engine, const struct element *element)
{
    struct opencsd_engine *opencsd = (struct opencsd_engine *)engine;
    // From 1.6.1 on, OpenCSD would make an object for each element of the depth.
    if (element->kind == ELEMENT_TRACE_INFO && element->count && !opencsd->speculation.max_depth)
        return false;
    if (opencsd->has_waiting_q && element_is_p0(element))
        return false;
    if (element->kind == ELEMENT_Q && !element->has_address) {
        opencsd->has_waiting_q = true;
        opencsd->waiting_q = *element;
        return true;
    }
    if (element->has_address)
        opencsd->decoder.destination = element->value;
    if (opencsd->has_waiting_q && element->kind == ELEMENT_ADDRESS) {
        opencsd->has_waiting_q = false;
        opencsd->waiting_q.value = element->value;
        opencsd->waiting_q.is_thumb = element->is_thumb;
        if (!take_whole(opencsd, &opencsd->waiting_q))
            return false;
    }
    return take_whole(opencsd, element);
}

static void take_committed(void *context, const struct element *element)
{
    struct opencsd_engine *opencsd = context;
    opencsd->has_refused = opencsd->has_refused || !take_certain(&opencsd->engine, element);
}

static bool take_speculative(struct engine *engine, const struct element *element)
{
    struct opencsd_engine *opencsd = (struct opencsd_engine *)engine;
    return speculation_take(&opencsd->speculation, element) && !opencsd->has_refused;
}

static struct error *begin(struct engine *engine, const struct decoder_input *input,
                           struct flow *flow)
{
    struct opencsd_engine *opencsd = (struct opencsd_engine *)engine;
    opencsd->has_unflushed = opencsd->has_refused = opencsd->has_waiting_q = false;
    speculation_begin(&opencsd->speculation, flow, take_committed, opencsd);
    engine->take = input->settings->idr8 ? take_speculative : take_certain;
    return full_decoder_begin(decoder_of(engine), input, flow);
}

static void hand_over(struct engine *engine, size_t offset)
{
    decoder_of(engine)->awaits_hand_over = true;
    decoder_of(engine)->hand_over_offset = offset;
}

static void stop(struct engine *engine)
{
    struct opencsd_engine *opencsd = (struct opencsd_engine *)engine;
    speculation_discard(&opencsd->speculation);
    flush(&opencsd->decoder);
    full_decoder_stop(&opencsd->decoder);
    opencsd->has_refused = opencsd->has_waiting_q = false;
}

static void free_engine(struct engine *engine)
{
    full_decoder_free(decoder_of(engine));
    speculation_free(&((struct opencsd_engine *)engine)->speculation);
    free(engine);
}

struct engine *opencsd_engine_new(void)
{
    struct opencsd_engine *opencsd = calloc(1, sizeof(*opencsd));
    if (!opencsd)
        return NULL;
    opencsd->engine = (struct engine){.begin = begin,
                                      .take = take_certain,
                                      .hand_over = hand_over,
                                      .stop = stop,
                                      .free = free_engine};
    return &opencsd->engine;
}

static const uint8_t legacy_sync[] = {0, 0, 0, 0, 0, 0x80};

static size_t find_legacy_sync(const struct decoder_input *input, size_t from)
{
    const uint8_t *sync = from < input->size ? memmem(input->bytes + from, input->size - from,
                                                      legacy_sync, sizeof(legacy_sync))
                                             : NULL;
    return sync ? (size_t)(sync - input->bytes) : input->size;
}

/** Where the zeros before @end begin, which is not before @start. */
static size_t start_of_padding(const struct decoder_input *input, size_t start, size_t end)
{
    while (end > start && input->bytes[end - 1] == 0)
        end--;
    return end;
}

/**
 * Feeds one period at a time, and nothing that comes before a sync point. OpenCSD's own search for
 * one goes wrong if zeros end a feed, and what fails in one period then costs no other.
 */
void opencsd_engine_decode_legacy(struct engine *engine)
{
    struct full_decoder *decoder = decoder_of(engine);
    const struct decoder_input *input = decoder->input;
    size_t sync = find_legacy_sync(input, 0);
    if (start_of_padding(input, 0, sync) > 0)
        flow_skip(decoder->flow, sync, 0);
    for (size_t at = sync; at < input->size && !decoder->flow->is_out_of_memory;) {
        sync = find_legacy_sync(input, sync + sizeof(legacy_sync));
        size_t end = sync < input->size ? start_of_padding(input, at, sync) : sync;
        bool is_sound = full_decoder_feed(decoder, at, input->bytes + at, end - at);
        if (!is_sound) {
            full_decoder_stop(decoder);
            flow_lose(decoder->flow, (struct loss){.reason = GAP_BAD_PACKET});
        }
        at = is_sound ? end : sync;
    }
    full_decoder_stop(decoder);
}
