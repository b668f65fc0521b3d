#include "auxtrace/perf_sample.h"

enum {
    WORD = sizeof(uint64_t),
    HEAD_FIELDS = SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR |
                  SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_PERIOD | SAMPLE_READ |
                  SAMPLE_CALLCHAIN | SAMPLE_RAW,
};

static uint64_t word_if(struct cursor *body, uint64_t is_present)
{
    return is_present ? cursor_u64(body) : 0;
}

/** By members: gcc copies a whole cursor through the stack, which stalls every sample. */
static void split_array(struct cursor *body, uint64_t count, size_t item_size, struct cursor *array)
{
    array->at = cursor_array(body, count, item_size);
    array->left = array->at ? (size_t)count * item_size : 0;
    array->overrun = false;
}

/** The bytes that were consumed between @start and @now. */
static struct cursor consumed_since(struct cursor start, const struct cursor *now)
{
    return cursor_over(start.at, start.left - now->left);
}

static struct cursor parse_read(struct cursor *body, uint64_t format)
{
    struct cursor start = *body;
    uint64_t counters = format & READ_GROUP ? cursor_u64(body) : 1;
    word_if(body, format & READ_TIME_ENABLED);
    word_if(body, format & READ_TIME_RUNNING);
    size_t words_each = 1 + (size_t)__builtin_popcountll(format & (READ_ID | READ_LOST));
    cursor_array(body, counters, words_each * WORD);
    return consumed_since(start, body);
}

static struct cursor parse_regs(struct cursor *body, uint64_t mask)
{
    struct cursor start = *body;
    uint64_t abi = cursor_u64(body);
    if (abi)
        cursor_array(body, (uint64_t)__builtin_popcountll(mask), WORD);
    if (abi & REGS_ABI_HAS_SIMD) {
        uint64_t vectors = cursor_u64(body);
        uint64_t vector_words = cursor_u64(body);
        uint64_t predicates = cursor_u64(body);
        uint64_t predicate_words = cursor_u64(body);
        cursor_array(body, vectors * vector_words + predicates * predicate_words, WORD);
    }
    return consumed_since(start, body);
}

static void parse_branch_stack(struct cursor *body, const struct perf_attr *attr,
                               bool empty_has_index, struct perf_sample *sample)
{
    uint64_t count = cursor_u64(body);
    if (count || empty_has_index)
        sample->branch_hw_index = word_if(body, attr->branch_sample_type & BRANCH_SAMPLE_HW_INDEX);
    split_array(body, count, BRANCH_ENTRY_BYTES, &sample->branches);
    if (attr->branch_sample_type & BRANCH_SAMPLE_COUNTERS)
        split_array(body, count, WORD, &sample->branch_counters);
}

/** The fields up to the branch stack. */
static void parse_head(struct cursor *body, const struct perf_attr *attr,
                       struct perf_sample *sample)
{
    uint64_t type = attr->sample_type;
    sample->id = word_if(body, type & SAMPLE_IDENTIFIER);
    sample->ip = word_if(body, type & SAMPLE_IP);
    if (type & SAMPLE_TID) {
        sample->pid = cursor_i32(body);
        sample->tid = cursor_i32(body);
    }
    sample->time = word_if(body, type & SAMPLE_TIME);
    sample->addr = word_if(body, type & SAMPLE_ADDR);
    if (type & SAMPLE_ID)
        sample->id = cursor_u64(body);
    sample->stream_id = word_if(body, type & SAMPLE_STREAM_ID);
    if (type & SAMPLE_CPU)
        sample->cpu = (int32_t)(uint32_t)cursor_u64(body);
    sample->period = type & SAMPLE_PERIOD ? cursor_u64(body) : attr->period;
    if (type & SAMPLE_READ)
        sample->read = parse_read(body, attr->read_format);
    if (type & SAMPLE_CALLCHAIN)
        split_array(body, cursor_u64(body), WORD, &sample->callchain);
    if (type & SAMPLE_RAW)
        split_array(body, cursor_u32(body), 1, &sample->raw);
}

/** The fields from the branch stack on. */
static bool parse_tail(struct cursor body, const struct perf_attr *attr, bool empty_has_index,
                       struct perf_sample *sample)
{
    uint64_t type = attr->sample_type;
    if (type & SAMPLE_BRANCH_STACK)
        parse_branch_stack(&body, attr, empty_has_index, sample);
    if (type & SAMPLE_REGS_USER)
        sample->regs_user = parse_regs(&body, attr->regs_user);
    if (type & SAMPLE_STACK_USER) {
        split_array(&body, cursor_u64(&body), 1, &sample->stack_user);
        sample->stack_user_used = word_if(&body, sample->stack_user.left);
    }
    sample->weight = word_if(&body, type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT));
    sample->data_src = word_if(&body, type & SAMPLE_DATA_SRC);
    sample->transaction = word_if(&body, type & SAMPLE_TRANSACTION);
    if (type & SAMPLE_REGS_INTR)
        sample->regs_intr = parse_regs(&body, attr->regs_intr);
    sample->phys_addr = word_if(&body, type & SAMPLE_PHYS_ADDR);
    sample->cgroup = word_if(&body, type & SAMPLE_CGROUP);
    sample->data_page_size = word_if(&body, type & SAMPLE_DATA_PAGE_SIZE);
    sample->code_page_size = word_if(&body, type & SAMPLE_CODE_PAGE_SIZE);
    if (type & SAMPLE_AUX)
        split_array(&body, cursor_u64(&body), 1, &sample->aux);
    return !body.overrun;
}

/** All that parse_head() may not set. Clearing the whole would take as long as parsing it. */
static void clear_optional_fields(struct perf_sample *sample)
{
    sample->pid = sample->tid = sample->cpu = -1;
    sample->read = (struct cursor){0};
    sample->callchain = (struct cursor){0};
    sample->raw = (struct cursor){0};
    sample->branches = (struct cursor){0};
    sample->branch_counters = (struct cursor){0};
    sample->regs_user = (struct cursor){0};
    sample->stack_user = (struct cursor){0};
    sample->regs_intr = (struct cursor){0};
    sample->aux = (struct cursor){0};
    sample->branch_hw_index = sample->stack_user_used = 0;
    sample->weight = sample->data_src = sample->transaction = sample->phys_addr = 0;
    sample->cgroup = sample->data_page_size = sample->code_page_size = 0;
}

bool perf_sample_parse(struct cursor body, const struct perf_attr *attr, struct perf_sample *sample)
{
    clear_optional_fields(sample);
    parse_head(&body, attr, sample);
    if (!(attr->sample_type & ~(uint64_t)HEAD_FIELDS))
        return !body.overrun;
    if (parse_tail(body, attr, true, sample))
        return true;
    // With no branch stack to give, the kernel leaves out the index that perf itself writes.
    sample->branch_hw_index = 0;
    return parse_tail(body, attr, false, sample);
}
