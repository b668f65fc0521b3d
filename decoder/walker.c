#include "decoder/walker.h"

#include "decoder/exceptions.h"

void walker_begin(struct walker *walker, struct flow *flow)
{
    walker->flow = flow;
    walker->uses_return_stack = settings_have_return_stack(flow->settings);
    block_cache_trim(&walker->blocks);
    walker_lose_position(walker);
}

void walker_free(struct walker *walker)
{
    block_cache_free(&walker->blocks);
}

static void move_to(struct walker *walker, struct position position, enum position_state state)
{
    walker->position = position;
    walker->state = state;
    walker->block = walker->previous = NULL;
}

void walker_lose_position(struct walker *walker)
{
    move_to(walker, walker->position, POSITION_UNKNOWN);
    walker->q_awaits_address = false;
    // The code that goes unseen may call and return, and the trace unit's stack with it.
    return_stack_clear(&walker->return_stack);
}

static bool is_located(const struct walker *walker)
{
    return walker->state != POSITION_UNKNOWN && walker->flow->has_context;
}

static enum isa isa_of(const struct walker *walker, bool is_thumb)
{
    return walker->flow->context.is_aarch64 ? ISA_A64 : is_thumb ? ISA_T32 : ISA_A32;
}

static struct position position_of(const struct walker *walker, const struct element *element)
{
    return (struct position){element->value, isa_of(walker, element->is_thumb)};
}

/** Something ran before an address came, so the last indirect branch went where the stack says. */
static void pop_if_pending(struct walker *walker)
{
    const struct position *target = return_stack_candidate(&walker->return_stack);
    if (target) {
        move_to(walker, *target, POSITION_GIVEN);
        return_stack_settle(&walker->return_stack, true);
    }
}

/** Moves on after @range, which has been added. @target is that of a direct branch. */
static void follow(struct walker *walker, const struct range *range, struct position target)
{
    if (!range_is_taken(range))
        target = (struct position){range_end(range), range_isa(range)};
    bool is_open = range_is_taken(range) && exit_is_indirect(range->exit);
    move_to(walker, target, is_open ? POSITION_UNKNOWN : POSITION_DERIVED);
    if (walker->uses_return_stack)
        return_stack_follow(&walker->return_stack, range);
}

/** Finds the block at the position. False if there is none. */
static bool look_up_block(struct walker *walker)
{
    pop_if_pending(walker);
    if (!is_located(walker))
        return false;
    struct known_region *region = scan_enter(walker->flow, walker->position);
    if (!region)
        return false;
    walker->block = block_cache_get(&walker->blocks, walker->flow, region, walker->position);
    if (!walker->block) {
        walker->flow->is_out_of_memory = true;
        return false;
    }
    if (walker->previous && walker->previous->region_key == walker->block->region_key)
        walker->previous->next[walker->previous_atom] = walker->block;
    walker->previous = NULL;
    return true;
}

/** Leaves the current block where it has no link. Returns whether that used up @atom. */
static bool leave_block(struct walker *walker, bool atom)
{
    struct block *block = walker->block;
    const struct range *range = &block->ranges[atom];
    if (unlikely(block->must_be_taken && !atom)) {
        flow_lose_to_contradiction(walker->flow, range_last_address(range));
        walker_lose_position(walker);
        return false;
    }
    flow_add_range(walker->flow, *range);
    follow(walker, range, (struct position){block->target, block->target_isa});
    if (unlikely(range->exit == EXIT_PLAIN))
        return false; // its region ended before the branch that the atom is for

    bool pushes = walker->uses_return_stack && atom && range->exit == EXIT_CALL;
    if (walker->state == POSITION_DERIVED && !pushes) {
        walker->previous = block;
        walker->previous_atom = atom;
    }
    return true;
}

/** The hot loop. Returns how many atoms it used. */
static uint32_t follow_links(struct walker *walker, uint64_t atoms, uint32_t count)
{
    struct decoder_output *output = walker->flow->output;
    if (unlikely(!VEC_RESERVE(&output->ranges, count)))
        return 0;
    struct range *ranges = output->ranges.items + output->ranges.count;
    struct block *block = walker->block;
    uint32_t used = 0;
    for (; used < count && block->next[atoms & 1]; atoms >>= 1) {
        ranges[used++] = block->ranges[atoms & 1];
        block = block->next[atoms & 1];
    }
    if (used) {
        output->ranges.count += used;
        walker->block = block;
        walker->position = (struct position){block->ranges[0].start, range_isa(&block->ranges[0])};
        walker->state = POSITION_DERIVED;
    }
    return used;
}

static void take_atoms(struct walker *walker, uint64_t atoms, uint32_t count)
{
    if (unlikely(walker->flow->is_scope_stale))
        walker->block = NULL;
    while (count) {
        if (!walker->block && !look_up_block(walker)) {
            walker_lose_position(walker);
            flow_skip(walker->flow, 0, count);
            return;
        }
        uint32_t used = follow_links(walker, atoms, count);
        if (used < count)
            used += leave_block(walker, atoms >> used & 1);
        atoms >>= used;
        count -= used;
    }
}

static void go_to_given(struct walker *walker, struct position position)
{
    move_to(walker, position, POSITION_GIVEN);
    return_stack_settle(&walker->return_stack, false);
    if (walker->flow->has_context)
        flow_end_loss(walker->flow);
}

/** Goes to where the trace says that the last branch went. */
static void go_to_target(struct walker *walker, struct position target)
{
    if (unlikely(walker->state == POSITION_DERIVED && target.address != walker->position.address)) {
        flow_lose_to_contradiction(walker->flow, 0);
        walker_lose_position(walker);
    }
    go_to_given(walker, target);
}

/** Like look_up_block(), but gives up where that would have to read code or begin a gap. */
NOT_INLINED static bool recall_block(struct walker *walker)
{
    if (walker->state != POSITION_GIVEN || !is_located(walker))
        return false;
    const struct known_region *region = flow_find_region(walker->flow, walker->position.address);
    walker->block = block_cache_recall(&walker->blocks, region->blocks_key, walker->position);
    if (walker->block)
        flow_enter_region(walker->flow, &region->code);
    return walker->block != NULL;
}

bool walker_try_stride(struct walker *walker, const struct stride *stride)
{
    struct decoder_output *output = walker->flow->output;
    if (unlikely(walker->flow->is_scope_stale || walker->q_awaits_address ||
                 walker->uses_return_stack ||
                 output->ranges.capacity - output->ranges.count < stride->count))
        return false;
    if (unlikely(!walker->block && !recall_block(walker)))
        return false;
    const struct block *block = walker->block;
    struct position target = {stride->address, isa_of(walker, stride->is_thumb)};
    struct block *next = block_cache_recall(&walker->blocks, block->region_key, target);

    struct range *range = output->ranges.items + output->ranges.count;
    uint64_t atoms = stride->atoms;
    for (const struct range *last = range + stride->count - 1; range < last; atoms >>= 1) {
        *range++ = block->ranges[atoms & 1];
        block = block->next[atoms & 1];
        if (unlikely(!block))
            return false;
    }
    if (unlikely(!atoms || !exit_is_indirect(block->ranges[1].exit)))
        return false;
    *range = block->ranges[1];
    output->ranges.count += stride->count;
    move_to(walker, target, POSITION_GIVEN);
    walker->block = next;
    return true;
}

/** Where @count instructions from the position end, if no branch comes before the @last; or 0. */
static uint64_t end_of_straight_run(struct walker *walker, uint32_t count, struct scan *last)
{
    struct position at = walker->position;
    for (; count > 0; count--) {
        const struct code_region *code = &flow_find_region(walker->flow, at.address)->code;
        if (!code->bytes || exit_is_branch(last->range.exit))
            return 0;
        *last = scan_code(code, at, at.address + 1, false);
        if (!last->range.instructions)
            return 0;
        at.address += last->range.size;
    }
    return at.address;
}

/** A Q element gives a count and a destination. That is a range only if the path is certain. */
COLD static void take_q(struct walker *walker, uint32_t count, struct position destination)
{
    pop_if_pending(walker);
    struct scan last = {0};
    uint64_t end = is_located(walker) && count ? end_of_straight_run(walker, count, &last) : 0;
    if (!end || (!exit_is_branch(last.range.exit) && end != destination.address)) {
        walker_lose_position(walker);
        flow_skip(walker->flow, 0, 0);
    } else if (scan_add_run(walker->flow, walker->position, end,
                            run_end_of_q(end, destination.address), &last)) {
        follow(walker, &last.range, last.target);
    }
    walker->q_awaits_address = false;
    go_to_given(walker, destination);
}

COLD static void take_source_address(struct walker *walker, const struct element *element)
{
    pop_if_pending(walker);
    struct position branch = position_of(walker, element);
    if (!is_located(walker) || walker->position.address > branch.address) {
        // Nothing is known but that the branch itself ran.
        walker_lose_position(walker);
        flow_skip(walker->flow, 0, 0);
        if (!walker->flow->has_context)
            return;
        go_to_given(walker, branch);
    }
    struct scan last = {0};
    if (scan_add_run(walker->flow, walker->position, branch.address + 1, RUN_TO_SOURCE, &last))
        follow(walker, &last.range, last.target);
    else
        walker_lose_position(walker);
}

/** Adds the instructions that ran between the last branch and an exception. */
static void run_up_to(struct walker *walker, uint64_t return_address)
{
    struct scan last;
    if (!is_located(walker) || walker->position.address > return_address) {
        walker_lose_position(walker);
        flow_skip(walker->flow, 0, 0);
    } else if (!scan_add_run(walker->flow, walker->position, return_address, RUN_INTERRUPTED,
                             &last)) {
        walker_lose_position(walker);
    }
}

static void take_exception(struct walker *walker, const struct element *element)
{
    if (!element->has_address) {
        flow_add_pause(walker->flow, 0); // the CPU was reset
        walker_lose_position(walker);
        return;
    }
    if (return_stack_pops_at(&walker->return_stack, element))
        pop_if_pending(walker);
    struct position resume = position_of(walker, element);
    if (element->is_branch_target)
        go_to_target(walker, resume);
    else if (resume.address != TAIL_CHAINED)
        run_up_to(walker, resume.address);
    if (walker->flow->has_context)
        flow_add_exception(walker->flow, element->count, resume.address);
    // The handler's address comes next, if it is traced at all.
    go_to_given(walker, resume);
}

/** The stack is emptied here, but a return just before may still be waiting for its target. */
static void take_trace_info(struct walker *walker)
{
    pop_if_pending(walker);
    return_stack_clear(&walker->return_stack);
}

static void take_context(struct walker *walker, const struct pe_context *context)
{
    flow_set_context(walker->flow, context);
    if (context->is_aarch64 != (walker->position.isa == ISA_A64))
        walker->position.isa = context->is_aarch64 ? ISA_A64 : ISA_A32;
    walker->block = walker->previous = NULL;
    if (is_located(walker))
        flow_end_loss(walker->flow);
}

void walker_take(struct walker *walker, const struct element *element)
{
    if (likely(element->kind == ELEMENT_ATOMS)) {
        take_atoms(walker, element->value, element->count);
        return;
    }
    // A Q element's instructions ran before the context that comes with its address.
    if (unlikely(walker->q_awaits_address && element->kind == ELEMENT_ADDRESS))
        take_q(walker, walker->q_count, position_of(walker, element));
    if (element->has_context)
        take_context(walker, &element->context);

    switch (element->kind) {
    case ELEMENT_ADDRESS:
        go_to_target(walker, position_of(walker, element));
        break;
    case ELEMENT_EXCEPTION:
        take_exception(walker, element);
        break;
    case ELEMENT_SOURCE_ADDRESS:
        take_source_address(walker, element);
        break;
    case ELEMENT_Q:
        walker->q_count = element->count;
        walker->q_awaits_address = true;
        if (element->has_address)
            take_q(walker, element->count, position_of(walker, element));
        break;
    case ELEMENT_TRACE_ON:
        flow_add_pause(walker->flow, is_located(walker) ? walker->position.address : 0);
        walker_lose_position(walker);
        break;
    case ELEMENT_TRANSACTION_FAILED:
        flow_add_pause(walker->flow, 0); // no branch leads to what runs next
        walker->state = is_located(walker) ? POSITION_GIVEN : POSITION_UNKNOWN;
        break;
    case ELEMENT_TRACE_INFO:
        take_trace_info(walker);
        break;
    case ELEMENT_TIMESTAMP:
        flow_add_timestamp(walker->flow, element->value);
        break;
    case ELEMENT_CYCLES:
        flow_add_cycles(walker->flow, element->value);
        break;
    default:
        break;
    }
}
