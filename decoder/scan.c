#include "decoder/scan.h"

#include "base/cursor.h"
#include "decoder/instruction.h"

enum {
    LONGEST_IT_BLOCK = 4
};

/** 0 if the instruction at @at is not wholly in @region. */
static unsigned whole_size(const struct code_region *region, struct position at)
{
    uint64_t left = region->end - at.address;
    if (left < 2)
        return 0;
    unsigned size = instruction_size(at.isa, region->bytes + (at.address - region->start));
    return size <= left ? size : 0;
}

static struct instruction classify(const uint8_t *code, unsigned size, struct position at,
                                   bool waits_are_waypoints)
{
    if (at.isa == ISA_A64)
        return a64_classify(load_u32(code), at.address, waits_are_waypoints);
    if (at.isa == ISA_A32)
        return a32_classify(load_u32(code), at.address, waits_are_waypoints);
    uint32_t word = load_u16(code);
    return t32_classify(size == 2 ? word : word << 16 | load_u16(code + 2), at.address,
                        waits_are_waypoints);
}

struct scan scan_code(const struct code_region *region, struct position from, uint64_t limit,
                      bool waits_are_waypoints)
{
    struct range range = {.start = from.address};
    struct instruction last = {.kind = EXIT_PLAIN};
    unsigned last_size = 0;
    unsigned conditional_until = 0; // the count of instructions at the end of an IT block
    for (struct position at = from; last.kind == EXIT_PLAIN && at.address < limit &&
                                    range.instructions < RANGE_MAX_INSTRUCTIONS;
         at.address += last_size) {
        unsigned size = whole_size(region, at);
        if (!size)
            break;
        last =
            classify(region->bytes + (at.address - region->start), size, at, waits_are_waypoints);
        last_size = size;
        range.size += size;
        range.instructions++;
        last.is_conditional |= range.instructions <= conditional_until;
        if (last.it_length)
            conditional_until = range.instructions + last.it_length;
    }

    bool is_branch = exit_is_branch(last.kind);
    range.exit = (uint8_t)last.kind;
    range.flags = (uint8_t)(from.isa << RANGE_ISA_SHIFT | (last_size == 2 ? RANGE_ENDS_NARROW : 0) |
                            (is_branch && last.is_conditional ? RANGE_CONDITIONAL : 0));
    // An exception can return into an IT block, whose IT instruction this scan then has not seen.
    bool may_be_in_it_block = from.isa == ISA_T32 && range.instructions <= LONGEST_IT_BLOCK;
    // A Neoverse N1 traces a branch to the very next instruction as not taken.
    bool goes_straight_on = !exit_is_indirect(last.kind) && last.target == range_end(&range);
    return (struct scan){
        .range = range,
        .target = {last.target, last.target_isa},
        .must_be_taken =
            is_branch && !last.is_conditional && !may_be_in_it_block && !goes_straight_on,
    };
}

struct known_region *scan_enter(struct flow *flow, struct position from)
{
    if (unlikely(flow->is_damaged))
        return NULL;
    struct known_region *region = flow_find_region(flow, from.address);
    const struct code_region *code = &region->code;
    if (likely(code->bytes && whole_size(code, from))) {
        flow_enter_region(flow, code);
        return region;
    }
    flow_lose(flow, (struct loss){code->bytes ? GAP_MISSING_CODE : code->fault, from.address,
                                  code->origin});
    return NULL;
}

static bool ends_taken(enum run_end how, const struct scan *last)
{
    return how == RUN_STRAIGHT_ON ? last->must_be_taken : how == RUN_TAKEN || how == RUN_TO_SOURCE;
}

bool scan_add_run(struct flow *flow, struct position from, uint64_t end, enum run_end how,
                  struct scan *last)
{
    while (from.address < end) {
        const struct known_region *region = scan_enter(flow, from);
        if (!region)
            return false;
        *last = scan_code(&region->code, from, end, flow->waits_are_waypoints);
        from.address = range_end(&last->range);

        bool is_branch = exit_is_branch(last->range.exit);
        if (is_branch && from.address < end && how != RUN_TO_SOURCE && how != RUN_INTERRUPTED) {
            // OpenCSD has read through a branch that is newer than it is.
            flow_lose(flow, (struct loss){.reason = GAP_UNKNOWN_PATH});
            return false;
        }
        bool is_taken = is_branch && from.address >= end && ends_taken(how, last);
        bool lacks_atom = how == RUN_INTERRUPTED && last->range.exit != EXIT_PLAIN;
        if (lacks_atom || (last->must_be_taken && !is_taken)) {
            flow_lose_to_contradiction(flow, range_last_address(&last->range));
            return false;
        }
        last->range.flags |= is_taken ? RANGE_TAKEN : 0;
        flow_add_range(flow, last->range);
    }
    return true;
}
