#include "export/inject/inject_samples.h"

#include "auxtrace/perf_sample_writer.h"

enum {
    WORD = sizeof(uint64_t),
    // Trace knows nothing of prediction, but the tools that read these stacks expect perf's flag.
    BRANCH_ENTRY_PREDICTED = 1 << 1,
};

#define NO_HW_INDEX UINT64_MAX

static struct cursor cursor_of(const struct packer *packer)
{
    return cursor_over(packer->bytes.items, packer->bytes.count);
}

static struct error *write_record(struct sample_injector *injector, const struct perf_attr *attr,
                                  uint16_t misc, const struct perf_sample *fields)
{
    struct packer *body = &injector->body;
    packer_clear(body);
    perf_sample_write(body, attr, fields);
    TRY_ALLOC(!body->failed && !injector->branches.failed && !injector->chain.failed &&
              !injector->regs_user.failed && !injector->regs_intr.failed);
    return perf_writer_add_record(injector->writer, RECORD_SAMPLE, misc, body->bytes.items,
                                  body->bytes.count);
}

static uint16_t mode_of(const struct sample *sample)
{
    if (sample->event->privilege != PRIVILEGE_GUEST)
        return sample->event->privilege == PRIVILEGE_KERNEL ? MISC_MODE_KERNEL : MISC_MODE_USER;
    bool is_upper_half = bit_is_set(sample->event->address, 63);
    return is_upper_half ? MISC_MODE_GUEST_KERNEL : MISC_MODE_GUEST_USER;
}

static struct cursor pack_history(struct packer *entries, const struct branch_history *history)
{
    packer_clear(entries);
    for (uint32_t age = 0; history && age < history->count; age++) {
        const struct branch *branch = branch_history_at(history, age);
        pack_u64(entries, branch->from);
        pack_u64(entries, branch->to);
        pack_u64(entries, BRANCH_ENTRY_PREDICTED);
    }
    return cursor_of(entries);
}

/** perf finds an address's map by the marker that came last. */
static void pack_frame(struct packer *chain, uint64_t *marker, const struct map *map,
                       uint64_t address)
{
    uint64_t wanted = *marker;
    if (map && *marker != CALLCHAIN_GUEST_KERNEL && *marker != CALLCHAIN_GUEST_USER)
        wanted = image_is_in_kernel(map->image) ? CALLCHAIN_KERNEL : CALLCHAIN_USER;
    if (wanted != *marker || chain->bytes.count == 0)
        pack_u64(chain, wanted);
    *marker = wanted;
    pack_u64(chain, address);
}

/** The sample's own address, and then each return address. */
static struct cursor pack_chain(struct sample_injector *injector, const struct sample *sample,
                                const struct thread_stack *stack)
{
    static const uint64_t markers[] = {
        [MISC_MODE_KERNEL] = CALLCHAIN_KERNEL,
        [MISC_MODE_USER] = CALLCHAIN_USER,
        [MISC_MODE_GUEST_KERNEL] = CALLCHAIN_GUEST_KERNEL,
        [MISC_MODE_GUEST_USER] = CALLCHAIN_GUEST_USER,
    };
    struct packer *chain = &injector->chain;
    packer_clear(chain);
    if (!stack)
        return cursor_of(chain);
    uint64_t marker = markers[mode_of(sample)];
    pack_frame(chain, &marker, sample->map, sample->ip);
    size_t left = injector->stack_depth - 1;
    for (size_t depth = stack->frames.count; depth > 1 && left > 0; depth--, left--) {
        const struct frame *frame = &stack->frames.items[depth - 1];
        pack_frame(chain, &marker, frame->caller_map, frame->return_address);
    }
    return cursor_of(chain);
}

static struct error *write_from_trace(struct sample_injector *injector, const struct sample *sample,
                                      const struct thread_stack *stack)
{
    const struct inject_events *events = injector->events;
    const struct perf_attr *attr =
        sample->kind == SAMPLE_OF_BRANCH ? events->branches : events->instructions;
    struct perf_sample fields = {
        .id = inject_event_id(attr),
        .ip = sample->ip,
        .pid = sample->event->task.pid,
        .tid = sample->event->task.tid,
        .time = sample->time,
        .addr = sample->target,
        .cpu = sample->event->cpu,
        .period = sample->period,
        .cgroup = cgroups_id_of(injector->cgroups, sample->event->task.cgroup),
        .callchain = pack_chain(injector, sample, stack),
        .branch_hw_index = NO_HW_INDEX,
        .branches = pack_history(&injector->branches, sample->history),
    };
    return write_record(injector, attr, mode_of(sample), &fields);
}

/** perf 6.1 knows the registers that @mask names, but no SIMD registers after them. */
static struct cursor without_simd(struct packer *kept, struct cursor regs, uint64_t mask)
{
    struct cursor rest = regs;
    uint64_t abi = cursor_u64(&rest);
    if (!(abi & REGS_ABI_HAS_SIMD))
        return regs;
    abi &= ~(uint64_t)REGS_ABI_HAS_SIMD;
    packer_clear(kept);
    pack_u64(kept, abi);
    pack_bytes(kept, rest.at, abi ? WORD * (size_t)__builtin_popcountll(mask) : 0);
    return cursor_of(kept);
}

/** perf 6.1 would throw the whole of such a chain away. */
static struct cursor without_deferred_part(struct cursor chain)
{
    struct cursor rest = chain;
    while (rest.left && load_u64(rest.at) != CALLCHAIN_USER_DEFERRED)
        cursor_skip(&rest, WORD);
    return cursor_over(chain.at, chain.left - rest.left);
}

static struct error *write_recorded(struct sample_injector *injector,
                                    const struct recorded_sample *recorded)
{
    const struct attr_list *list = &injector->events->list;
    const struct perf_attr *attr = list->attrs.items[recorded->attr->index];
    struct perf_sample fields = recorded->fields;
    const struct perf_id *id = attr_list_find_id(list, fields.id);
    if (!id || id->attr != attr)
        fields.id = inject_event_id(attr);
    fields.callchain = without_deferred_part(fields.callchain);
    fields.regs_user = without_simd(&injector->regs_user, fields.regs_user, attr->regs_user);
    fields.regs_intr = without_simd(&injector->regs_intr, fields.regs_intr, attr->regs_intr);
    return write_record(injector, attr, recorded->misc, &fields);
}

struct error *sample_injector_write(struct sample_injector *injector, const struct sample *sample,
                                    const struct thread_stack *stack)
{
    return sample->kind == SAMPLE_OF_RECORD ? write_recorded(injector, sample->event->recorded)
                                            : write_from_trace(injector, sample, stack);
}

void sample_injector_free(struct sample_injector *injector)
{
    packer_free(&injector->body);
    packer_free(&injector->chain);
    packer_free(&injector->branches);
    packer_free(&injector->regs_user);
    packer_free(&injector->regs_intr);
}
