// Writing a sample and parsing it again, and one sample whose bytes are spelled out.
#include "auxtrace/perf_sample_writer.h"
#include "tests/support/testing.h"

#define PAIR(low, high) ((uint64_t)(high) << 32 | (uint32_t)(low))
#define WORDS(...)                                                                                 \
    cursor_over((const uint64_t[]){__VA_ARGS__}, sizeof((const uint64_t[]){__VA_ARGS__}))

enum {
    WORD = sizeof(uint64_t),
    SAMPLE_TYPE_BITS = 25,
    ROUNDS_FOR_EACH_BIT = 400,
};

static void assert_same_bytes(struct cursor actual, struct cursor expected)
{
    assert_int_equal(actual.left, expected.left);
    if (expected.left)
        assert_memory_equal(actual.at, expected.at, expected.left);
}

static void assert_same_sample(const struct perf_sample *actual, const struct perf_sample *expected)
{
    assert_int_equal(actual->id, expected->id);
    assert_int_equal(actual->ip, expected->ip);
    assert_int_equal(actual->pid, expected->pid);
    assert_int_equal(actual->tid, expected->tid);
    assert_int_equal(actual->time, expected->time);
    assert_int_equal(actual->addr, expected->addr);
    assert_int_equal(actual->stream_id, expected->stream_id);
    assert_int_equal(actual->cpu, expected->cpu);
    assert_int_equal(actual->period, expected->period);
    assert_same_bytes(actual->read, expected->read);
    assert_same_bytes(actual->callchain, expected->callchain);
    assert_same_bytes(actual->raw, expected->raw);
    assert_int_equal(actual->branch_hw_index, expected->branch_hw_index);
    assert_same_bytes(actual->branches, expected->branches);
    assert_same_bytes(actual->branch_counters, expected->branch_counters);
    assert_same_bytes(actual->regs_user, expected->regs_user);
    assert_same_bytes(actual->stack_user, expected->stack_user);
    assert_int_equal(actual->stack_user_used, expected->stack_user_used);
    assert_int_equal(actual->weight, expected->weight);
    assert_int_equal(actual->data_src, expected->data_src);
    assert_int_equal(actual->transaction, expected->transaction);
    assert_same_bytes(actual->regs_intr, expected->regs_intr);
    assert_int_equal(actual->phys_addr, expected->phys_addr);
    assert_int_equal(actual->cgroup, expected->cgroup);
    assert_int_equal(actual->data_page_size, expected->data_page_size);
    assert_int_equal(actual->code_page_size, expected->code_page_size);
    assert_same_bytes(actual->aux, expected->aux);
}

/** Writes @sample to @body, and checks that those bytes give it back. */
static void assert_round_trip(struct packer *body, const struct perf_attr *attr,
                              const struct perf_sample *sample)
{
    packer_clear(body);
    perf_sample_write(body, attr, sample);
    assert_false(body->failed);
    assert_int_equal(body->bytes.count % WORD, 0);
    struct perf_sample parsed;
    memset(&parsed, 0xa5, sizeof(parsed)); // an absent field must not keep what was there
    assert_true(
        perf_sample_parse(cursor_over(body->bytes.items, body->bytes.count), attr, &parsed));
    assert_same_sample(&parsed, sample);
}

// The order is that of PERF_RECORD_SAMPLE in perf_event_open(2), which is not that of the bits.
static void every_field_lies_where_the_format_says(void **state)
{
    (void)state;
    const struct perf_attr attr = {
        .sample_type = SAMPLE_KNOWN_BITS & ~SAMPLE_WEIGHT,
        .read_format = READ_GROUP | READ_TIME_ENABLED | READ_ID,
        .branch_sample_type = BRANCH_SAMPLE_HW_INDEX | BRANCH_SAMPLE_COUNTERS,
        .regs_user = 0x5,
        .regs_intr = 0x80,
    };
    const struct perf_sample sample = {
        .id = 0x1d,
        .ip = 0x1000,
        .pid = 7,
        .tid = 8,
        .time = 0x71,
        .addr = 0xad,
        .stream_id = 0x51,
        .cpu = 3,
        .period = 0x9e,
        .read = WORDS(1, 0xe1, 0x7a, 0x1e),
        .callchain = WORDS(0xc1, 0xc2),
        .raw = cursor_over("abcd", 4),
        .branch_hw_index = 0x1f,
        .branches = WORDS(0xf0, 0x70, 0x2),
        .branch_counters = WORDS(0xbc),
        .regs_user = WORDS(2, 0xa0, 0xa2),
        .stack_user = WORDS(0x57, 0x58),
        .stack_user_used = 8,
        .weight = 0x3e,
        .data_src = 0xd5,
        .transaction = 0x7c,
        .regs_intr = WORDS(1, 0xa7),
        .phys_addr = 0xfa,
        .cgroup = 0xc9,
        .data_page_size = 0xd9,
        .code_page_size = 0xc5,
        .aux = WORDS(0xaa),
    };
    // clang-format off
    const uint64_t expected[] = {
        0x1d, 0x1000, PAIR(7, 8), 0x71, 0xad,  // IDENTIFIER, IP, TID, TIME, ADDR
        0x1d, 0x51, PAIR(3, 0), 0x9e,          // ID, STREAM_ID, CPU, PERIOD
        1, 0xe1, 0x7a, 0x1e,                   // READ: nr, enabled, value, id
        2, 0xc1, 0xc2,                         // CALLCHAIN
        PAIR(4, 0x64636261),                   // RAW
        1, 0x1f, 0xf0, 0x70, 0x2, 0xbc,        // BRANCH_STACK: nr, index, entry, counters
        2, 0xa0, 0xa2,                         // REGS_USER
        16, 0x57, 0x58, 8,                     // STACK_USER
        0x3e, 0xd5, 0x7c,                      // WEIGHT_STRUCT, DATA_SRC, TRANSACTION
        1, 0xa7,                               // REGS_INTR
        0xfa, 0xc9, 0xd9, 0xc5,                // PHYS_ADDR, CGROUP, the two page sizes
        8, 0xaa,                               // AUX
    };
    // clang-format on
    struct packer body = {0};
    assert_round_trip(&body, &attr, &sample);
    assert_same_bytes(cursor_over(body.bytes.items, body.bytes.count),
                      cursor_over(expected, sizeof(expected)));
    packer_free(&body);
}

static void short_and_absent_parts_are_filled_in(void **state)
{
    (void)state;
    const struct perf_attr attr = {
        .sample_type = SAMPLE_RAW | SAMPLE_BRANCH_STACK | SAMPLE_REGS_USER | SAMPLE_STACK_USER,
        .branch_sample_type = BRANCH_SAMPLE_HW_INDEX,
        .regs_user = 0xff,
    };
    struct packer body = {0};
    perf_sample_write(&body, &attr,
                      &(struct perf_sample){.raw = cursor_over("abcde", 5), .branch_hw_index = 9});
    assert_same_bytes(cursor_over(body.bytes.items, body.bytes.count),
                      WORDS(PAIR(12, 0x64636261), 0x65, 0, 9, 0, 0));
    packer_free(&body);
}

struct dice {
    unsigned short seed[3];
    struct arena storage;
};

static uint64_t roll(struct dice *dice)
{
    uint64_t low = (uint32_t)jrand48(dice->seed);
    return PAIR(low, jrand48(dice->seed));
}

static size_t roll_count(struct dice *dice)
{
    return roll(dice) % 4;
}

static uint64_t roll_if(struct dice *dice, uint64_t is_present)
{
    return is_present ? roll(dice) : 0;
}

static uint64_t *roll_words(struct dice *dice, size_t count)
{
    uint64_t *words = arena_alloc(&dice->storage, (count + 1) * WORD);
    if (!words)
        fail_test("out of memory");
    for (size_t i = 0; i < count; i++)
        words[i] = roll(dice);
    return words;
}

static struct cursor roll_array(struct dice *dice, uint64_t is_present, size_t count)
{
    return cursor_over(roll_words(dice, count), is_present ? count * WORD : 0);
}

static struct cursor roll_counters(struct dice *dice, uint64_t format)
{
    bool is_group = format & READ_GROUP;
    size_t counters = is_group ? roll_count(dice) : 1;
    size_t count = is_group + !!(format & READ_TIME_ENABLED) + !!(format & READ_TIME_RUNNING) +
                   counters * (1 + !!(format & READ_ID) + !!(format & READ_LOST));
    uint64_t *words = roll_words(dice, count);
    if (is_group)
        words[0] = counters;
    return cursor_over(words, count * WORD);
}

static struct cursor roll_registers(struct dice *dice, uint64_t mask)
{
    uint64_t abi = roll(dice) % 3; // none, 32-bit or 64-bit
    size_t count = 1 + (abi ? (size_t)__builtin_popcountll(mask) : 0);
    uint64_t *words = roll_words(dice, count);
    words[0] = abi;
    return cursor_over(words, count * WORD);
}

static void roll_lists(struct dice *dice, const struct perf_attr *attr, struct perf_sample *sample)
{
    uint64_t type = attr->sample_type;
    if (type & SAMPLE_READ)
        sample->read = roll_counters(dice, attr->read_format);
    sample->callchain = roll_array(dice, type & SAMPLE_CALLCHAIN, roll_count(dice));
    if (type & SAMPLE_RAW) {
        sample->raw = roll_array(dice, true, roll_count(dice) + 1);
        sample->raw.left -= sizeof(uint32_t); // its size shares a word with it
    }
    if (type & SAMPLE_BRANCH_STACK) {
        size_t count = roll_count(dice);
        uint64_t extras = attr->branch_sample_type;
        sample->branch_hw_index = roll_if(dice, extras & BRANCH_SAMPLE_HW_INDEX);
        sample->branches = roll_array(dice, true, 3 * count);
        sample->branch_counters = roll_array(dice, extras & BRANCH_SAMPLE_COUNTERS, count);
    }
    if (type & SAMPLE_REGS_USER)
        sample->regs_user = roll_registers(dice, attr->regs_user);
    sample->stack_user = roll_array(dice, type & SAMPLE_STACK_USER, roll_count(dice));
    sample->stack_user_used = roll_if(dice, sample->stack_user.left);
    if (type & SAMPLE_REGS_INTR)
        sample->regs_intr = roll_registers(dice, attr->regs_intr);
    sample->aux = roll_array(dice, type & SAMPLE_AUX, roll_count(dice));
}

/** A sample in which what @attr does not ask for is absent. */
static struct perf_sample roll_sample(struct dice *dice, const struct perf_attr *attr)
{
    uint64_t type = attr->sample_type;
    struct perf_sample sample = {0};
    sample.id = roll_if(dice, type & (SAMPLE_ID | SAMPLE_IDENTIFIER));
    sample.ip = roll_if(dice, type & SAMPLE_IP);
    sample.pid = type & SAMPLE_TID ? (int32_t)roll(dice) : -1;
    sample.tid = type & SAMPLE_TID ? (int32_t)roll(dice) : -1;
    sample.time = roll_if(dice, type & SAMPLE_TIME);
    sample.addr = roll_if(dice, type & SAMPLE_ADDR);
    sample.stream_id = roll_if(dice, type & SAMPLE_STREAM_ID);
    sample.cpu = type & SAMPLE_CPU ? (int32_t)roll(dice) : -1;
    sample.period = type & SAMPLE_PERIOD ? roll(dice) : attr->period;
    sample.weight = roll_if(dice, type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT));
    sample.data_src = roll_if(dice, type & SAMPLE_DATA_SRC);
    sample.transaction = roll_if(dice, type & SAMPLE_TRANSACTION);
    sample.phys_addr = roll_if(dice, type & SAMPLE_PHYS_ADDR);
    sample.cgroup = roll_if(dice, type & SAMPLE_CGROUP);
    sample.data_page_size = roll_if(dice, type & SAMPLE_DATA_PAGE_SIZE);
    sample.code_page_size = roll_if(dice, type & SAMPLE_CODE_PAGE_SIZE);
    roll_lists(dice, attr, &sample);
    return sample;
}

static struct perf_attr roll_attr(struct dice *dice, uint64_t sample_type)
{
    struct perf_attr attr = {.sample_type = sample_type};
    attr.period = roll(dice);
    attr.read_format = roll(dice) % ((uint64_t)READ_LOST << 1);
    attr.branch_sample_type = roll(dice);
    attr.regs_user = roll(dice);
    attr.regs_intr = roll(dice);
    return attr;
}

static void writing_and_parsing_is_the_identity(void **state)
{
    (void)state;
    assert_int_equal(SAMPLE_KNOWN_BITS, (1 << SAMPLE_TYPE_BITS) - 1);
    struct dice dice = {.seed = {1, 2, 3}};
    struct packer body = {0};
    for (unsigned bit = 0; bit < SAMPLE_TYPE_BITS; bit++) {
        // Each bit alone, then among others.
        for (unsigned round = 0; round < ROUNDS_FOR_EACH_BIT; round++) {
            uint64_t others = roll_if(&dice, round) & SAMPLE_KNOWN_BITS;
            struct perf_attr attr = roll_attr(&dice, UINT64_C(1) << bit | others);
            struct perf_sample sample = roll_sample(&dice, &attr);
            assert_round_trip(&body, &attr, &sample);
        }
    }
    packer_free(&body);
    arena_free(&dice.storage);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_lies_where_the_format_says),
        cmocka_unit_test(short_and_absent_parts_are_filled_in),
        cmocka_unit_test(writing_and_parsing_is_the_identity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
