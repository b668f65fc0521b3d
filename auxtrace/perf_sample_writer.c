#include "auxtrace/perf_sample_writer.h"

enum {
    WORD = sizeof(uint64_t)
};

static void pack_word_if(struct packer *body, uint64_t is_present, uint64_t word)
{
    if (is_present)
        pack_u64(body, word);
}

static void pack_cursor(struct packer *body, struct cursor bytes)
{
    pack_bytes(body, bytes.at, bytes.left);
}

static void pack_array(struct packer *body, struct cursor items, size_t item_size)
{
    pack_u64(body, items.left / item_size);
    pack_cursor(body, items);
}

static void pack_raw(struct packer *body, struct cursor raw)
{
    size_t padding = padding_for(sizeof(uint32_t) + raw.left, WORD);
    pack_u32(body, (uint32_t)(raw.left + padding));
    pack_cursor(body, raw);
    pack_zeros(body, padding);
}

static void pack_regs(struct packer *body, struct cursor regs)
{
    pack_word_if(body, regs.left == 0, 0); // an ABI of 0 says that no registers follow
    pack_cursor(body, regs);
}

static void pack_branch_stack(struct packer *body, const struct perf_attr *attr,
                              const struct perf_sample *sample)
{
    pack_u64(body, sample->branches.left / BRANCH_ENTRY_BYTES);
    // The kernel leaves the index out of an empty stack, but perf expects it there too.
    pack_word_if(body, attr->branch_sample_type & BRANCH_SAMPLE_HW_INDEX, sample->branch_hw_index);
    pack_cursor(body, sample->branches);
    if (attr->branch_sample_type & BRANCH_SAMPLE_COUNTERS)
        pack_cursor(body, sample->branch_counters);
}

/** The fields up to the branch stack. */
static void pack_head(struct packer *body, uint64_t type, const struct perf_sample *sample)
{
    pack_word_if(body, type & SAMPLE_IDENTIFIER, sample->id);
    pack_word_if(body, type & SAMPLE_IP, sample->ip);
    if (type & SAMPLE_TID) {
        pack_i32(body, sample->pid);
        pack_i32(body, sample->tid);
    }
    pack_word_if(body, type & SAMPLE_TIME, sample->time);
    pack_word_if(body, type & SAMPLE_ADDR, sample->addr);
    pack_word_if(body, type & SAMPLE_ID, sample->id);
    pack_word_if(body, type & SAMPLE_STREAM_ID, sample->stream_id);
    pack_word_if(body, type & SAMPLE_CPU, (uint32_t)sample->cpu);
    pack_word_if(body, type & SAMPLE_PERIOD, sample->period);
    if (type & SAMPLE_READ)
        pack_cursor(body, sample->read);
    if (type & SAMPLE_CALLCHAIN)
        pack_array(body, sample->callchain, WORD);
    if (type & SAMPLE_RAW)
        pack_raw(body, sample->raw);
}

/** The fields after the branch stack. */
static void pack_tail(struct packer *body, uint64_t type, const struct perf_sample *sample)
{
    if (type & SAMPLE_REGS_USER)
        pack_regs(body, sample->regs_user);
    if (type & SAMPLE_STACK_USER) {
        pack_array(body, sample->stack_user, 1);
        pack_word_if(body, sample->stack_user.left, sample->stack_user_used);
    }
    pack_word_if(body, type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT), sample->weight);
    pack_word_if(body, type & SAMPLE_DATA_SRC, sample->data_src);
    pack_word_if(body, type & SAMPLE_TRANSACTION, sample->transaction);
    if (type & SAMPLE_REGS_INTR)
        pack_regs(body, sample->regs_intr);
    pack_word_if(body, type & SAMPLE_PHYS_ADDR, sample->phys_addr);
    pack_word_if(body, type & SAMPLE_CGROUP, sample->cgroup);
    pack_word_if(body, type & SAMPLE_DATA_PAGE_SIZE, sample->data_page_size);
    pack_word_if(body, type & SAMPLE_CODE_PAGE_SIZE, sample->code_page_size);
    if (type & SAMPLE_AUX)
        pack_array(body, sample->aux, 1);
}

void perf_sample_write(struct packer *body, const struct perf_attr *attr,
                       const struct perf_sample *sample)
{
    pack_head(body, attr->sample_type, sample);
    if (attr->sample_type & SAMPLE_BRANCH_STACK)
        pack_branch_stack(body, attr, sample);
    pack_tail(body, attr->sample_type, sample);
}
