#include "test-data/generator/encoder.h"

#include <string.h>

enum header {
    HEADER_EXTENSION = 0x00,
    HEADER_TRACE_INFO = 0x01,
    HEADER_TIMESTAMP = 0x02,
    HEADER_TIMESTAMP_WITH_CYCLES = 0x03,
    HEADER_TRACE_ON = 0x04,
    HEADER_EXCEPTION = 0x06,
    HEADER_EXCEPTION_RETURN = 0x07,
    HEADER_TRANSACTION_START = 0x0a,
    HEADER_TRANSACTION_COMMIT = 0x0b,
    HEADER_CYCLES_2 = 0x0c,
    HEADER_CYCLES_2_FULL = 0x0d,
    HEADER_CYCLES_1 = 0x0e,
    HEADER_CYCLES_1_UNKNOWN = 0x0f,
    HEADER_CYCLES_3 = 0x10,
    HEADER_COMMIT = 0x2d,
    HEADER_CANCEL = 0x2e,
    HEADER_MISPREDICT = 0x30,
    HEADER_IGNORE = 0x70,
    HEADER_CONTEXT = 0x81,
    HEADER_CONTEXT_ADDRESS_32 = 0x82,
    HEADER_CONTEXT_ADDRESS_64 = 0x85,
    HEADER_Q_COUNT = 0xac,
    HEADER_Q_BARE = 0xaf,
    HEADER_ATOMS_6_THEN_E = 0xc0,
    HEADER_ATOMS_2 = 0xd8,
    HEADER_ATOMS_6_THEN_N = 0xe0,
    HEADER_ATOMS_1 = 0xf6,
    HEADER_ATOMS_3 = 0xf8,
};

enum {
    EXTENSION_DISCARD = 0x03,
    EXTENSION_OVERFLOW = 0x05,
    EXCEPTION_TRANSACTION_FAIL = 0x18,
    MORE = 0x80, // another byte of this field follows
};

enum address_form {
    FORM_MATCH,
    FORM_SHORT,
    FORM_32,
    FORM_64,
    FORM_COUNT
};

// The history index is added to an exact match's header, and 1 for IS1 to any other.
static const uint8_t target_headers[FORM_COUNT] = {0x90, 0x95, 0x9a, 0x9d};
static const uint8_t source_headers[FORM_COUNT] = {0xb0, 0xb4, 0xb6, 0xb8};
static const uint8_t q_headers[FORM_COUNT] = {0xa0, 0xa5, 0xaa}; // Q has no 64-bit form

void encoder_free(struct encoder *encoder)
{
    VEC_FREE(&encoder->bytes);
}

void encoder_raw(struct encoder *encoder, const void *bytes, size_t size)
{
    encoder->failed |= !byte_vec_append(&encoder->bytes, bytes, size);
}

/** Writes the low byte of @value. */
static void put(struct encoder *encoder, uint64_t value)
{
    encoder->failed |= !VEC_PUSH(&encoder->bytes, (uint8_t)value);
}

static void put_little_endian(struct encoder *encoder, uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        put(encoder, value >> 8 * i);
}

static void put_varint(struct encoder *encoder, uint32_t value)
{
    for (; value >= MORE; value >>= 7)
        put(encoder, value | MORE);
    put(encoder, value);
}

void encoder_async(struct encoder *encoder)
{
    static const uint8_t async[12] = {[11] = 0x80};
    encoder_raw(encoder, async, sizeof(async));
}

void encoder_trace_info(struct encoder *encoder, uint32_t cycle_threshold,
                        uint32_t speculation_depth)
{
    enum {
        HAS_INFO = 1,
        HAS_DEPTH = 4,
        HAS_THRESHOLD = 8
    };
    put(encoder, HEADER_TRACE_INFO);
    put(encoder,
        HAS_INFO | (speculation_depth ? HAS_DEPTH : 0) | (cycle_threshold ? HAS_THRESHOLD : 0));
    put(encoder, cycle_threshold != 0);
    if (speculation_depth)
        put_varint(encoder, speculation_depth);
    if (cycle_threshold)
        put_varint(encoder, cycle_threshold);

    memset(encoder->history, 0, sizeof(encoder->history));
    encoder->in_aarch64 = false;
    encoder->has_timestamp = false;
    encoder->cycle_threshold = cycle_threshold;
}

void encoder_trace_on(struct encoder *encoder)
{
    put(encoder, HEADER_TRACE_ON);
}

void encoder_overflow(struct encoder *encoder)
{
    put(encoder, HEADER_EXTENSION);
    put(encoder, EXTENSION_OVERFLOW);
}

void encoder_discard(struct encoder *encoder)
{
    put(encoder, HEADER_EXTENSION);
    put(encoder, EXTENSION_DISCARD);
}

void encoder_ignore(struct encoder *encoder)
{
    put(encoder, HEADER_IGNORE);
}

static void put_context(struct encoder *encoder, struct encoder_context context)
{
    put(encoder, context.el | !context.aarch32 << 4 | !context.secure << 5 | context.has_vmid << 6 |
                     context.has_context_id << 7);
    if (context.has_vmid)
        put_little_endian(encoder, context.vmid, sizeof(context.vmid));
    if (context.has_context_id)
        put_little_endian(encoder, context.context_id, sizeof(context.context_id));
    encoder->in_aarch64 = !context.aarch32;
}

void encoder_context(struct encoder *encoder, struct encoder_context context)
{
    put(encoder, HEADER_CONTEXT);
    put_context(encoder, context);
}

/** The low bits that alignment makes zero, and that packets leave out. */
static unsigned alignment_bits(struct encoder_address address)
{
    return address.thumb ? 1 : 2;
}

/** ENCODER_HISTORY_SIZE if @address is not in the history. */
static unsigned history_index(const struct encoder *encoder, struct encoder_address address)
{
    unsigned i = 0;
    while (i < ENCODER_HISTORY_SIZE && (encoder->history[i].value != address.value ||
                                        encoder->history[i].thumb != address.thumb))
        i++;
    return i;
}

static enum address_form long_form(const struct encoder *encoder, struct encoder_address address)
{
    // A 32-bit address inherits the upper half only where the decoder knows it is in AArch64.
    uint64_t upper = address.value >> 32;
    bool same_upper = upper == encoder->history[0].value >> 32;
    return same_upper && (encoder->in_aarch64 || !upper) ? FORM_32 : FORM_64;
}

static enum address_form shortest_form(const struct encoder *encoder,
                                       struct encoder_address address)
{
    if (history_index(encoder, address) < ENCODER_HISTORY_SIZE)
        return FORM_MATCH;
    uint64_t changed = address.value ^ encoder->history[0].value;
    return changed >> alignment_bits(address) >> 15 ? long_form(encoder, address) : FORM_SHORT;
}

static void put_short_address(struct encoder *encoder, struct encoder_address address)
{
    uint64_t units = address.value >> alignment_bits(address);
    bool one_byte = (units ^ encoder->history[0].value >> alignment_bits(address)) < MORE;
    put(encoder, bit_field(units, 6, 0) | (one_byte ? 0 : MORE));
    if (!one_byte)
        put(encoder, units >> 7);
}

static void put_long_address(struct encoder *encoder, struct encoder_address address, unsigned size)
{
    put(encoder, bit_field(address.value >> alignment_bits(address), 6, 0));
    put(encoder, bit_field(address.value, 15, 7 + alignment_bits(address)));
    put_little_endian(encoder, address.value >> 16, size - 2);
}

/** Every address enters the history, even one that is already there. */
static void remember_address(struct encoder *encoder, struct encoder_address address)
{
    memmove(&encoder->history[1], &encoder->history[0],
            sizeof(encoder->history) - sizeof(encoder->history[0]));
    encoder->history[0] = address;
}

static void put_address(struct encoder *encoder, uint8_t header, enum address_form form,
                        struct encoder_address address)
{
    put(encoder, header + (form == FORM_MATCH ? history_index(encoder, address) : address.thumb));
    if (form == FORM_SHORT)
        put_short_address(encoder, address);
    else if (form != FORM_MATCH)
        put_long_address(encoder, address, form == FORM_32 ? 4 : 8);
    remember_address(encoder, address);
}

void encoder_address(struct encoder *encoder, struct encoder_address address)
{
    enum address_form form = shortest_form(encoder, address);
    put_address(encoder, target_headers[form], form, address);
}

void encoder_address_with_context(struct encoder *encoder, struct encoder_address address,
                                  struct encoder_context context)
{
    enum address_form form = long_form(encoder, address);
    put_address(encoder, form == FORM_32 ? HEADER_CONTEXT_ADDRESS_32 : HEADER_CONTEXT_ADDRESS_64,
                form, address);
    put_context(encoder, context);
}

void encoder_source_address(struct encoder *encoder, struct encoder_address address)
{
    enum address_form form = shortest_form(encoder, address);
    put_address(encoder, source_headers[form], form, address);
}

/** Writes one packet with as many of the oldest atoms as fit, and returns how many. */
static unsigned put_atom_packet(struct encoder *encoder, uint64_t atoms, unsigned count)
{
    // Formats 5 and 4 hold only these patterns.
    static const struct {
        uint8_t count, atoms, header;
    } patterns[] = {
        {5, 0x1e, 0xf5}, {5, 0x00, 0xd5}, {5, 0x0a, 0xd6}, {5, 0x15, 0xd7},
        {4, 0x0e, 0xdc}, {4, 0x00, 0xdd}, {4, 0x0a, 0xde}, {4, 0x05, 0xdf},
    };
    static const uint8_t any_pattern_headers[] = {HEADER_ATOMS_1, HEADER_ATOMS_2, HEADER_ATOMS_3};
    // Format 6 is a run of E atoms, and then one more of either kind.
    enum {
        SHORTEST_RUN = 3,
        LONGEST_RUN = 23
    };

    unsigned run = 0;
    while (run < LONGEST_RUN && run + 1 < count && bit_is_set(atoms, run))
        run++;
    if (run >= SHORTEST_RUN) {
        uint8_t header = bit_is_set(atoms, run) ? HEADER_ATOMS_6_THEN_E : HEADER_ATOMS_6_THEN_N;
        put(encoder, header + run - SHORTEST_RUN);
        return run + 1;
    }
    for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
        unsigned size = patterns[i].count;
        if (size <= count && bit_field(atoms, size - 1, 0) == patterns[i].atoms) {
            put(encoder, patterns[i].header);
            return size;
        }
    }
    unsigned size = (unsigned)min_u64(count, ARRAY_SIZE(any_pattern_headers));
    put(encoder, any_pattern_headers[size - 1] | bit_field(atoms, size - 1, 0));
    return size;
}

void encoder_atoms(struct encoder *encoder, uint64_t atoms, unsigned count)
{
    while (count) {
        unsigned written = put_atom_packet(encoder, atoms, count);
        atoms >>= written;
        count -= written;
    }
}

void encoder_exception(struct encoder *encoder, unsigned type, bool at_branch_target)
{
    uint32_t high_type = bit_field(type, 9, 5); // M profile only
    put(encoder, HEADER_EXCEPTION);
    put(encoder,
        bit_field(type, 4, 0) << 1 | (at_branch_target ? 0x40 : 0x01) | (high_type ? MORE : 0));
    if (high_type)
        put(encoder, high_type);
}

void encoder_exception_return(struct encoder *encoder)
{
    put(encoder, HEADER_EXCEPTION_RETURN);
}

static void put_timestamp(struct encoder *encoder, uint64_t timestamp)
{
    uint64_t changed = encoder->has_timestamp ? timestamp ^ encoder->timestamp : UINT64_MAX;
    encoder->has_timestamp = true;
    encoder->timestamp = timestamp;

    // Up to eight bytes hold seven bits each, and a ninth holds the top eight.
    unsigned written = 0;
    for (; written < 8 && changed >= MORE; written++, changed >>= 7, timestamp >>= 7)
        put(encoder, timestamp | MORE);
    put(encoder, written == 8 ? timestamp : bit_field(timestamp, 6, 0));
}

void encoder_timestamp(struct encoder *encoder, uint64_t timestamp)
{
    put(encoder, HEADER_TIMESTAMP);
    put_timestamp(encoder, timestamp);
}

void encoder_timestamp_with_cycles(struct encoder *encoder, uint64_t timestamp, uint32_t cycles)
{
    put(encoder, HEADER_TIMESTAMP_WITH_CYCLES);
    put_timestamp(encoder, timestamp);
    put_varint(encoder, cycles);
}

void encoder_cycle_count(struct encoder *encoder, uint32_t cycles, uint32_t commits)
{
    bool known = cycles >= encoder->cycle_threshold;
    uint32_t excess = known ? cycles - encoder->cycle_threshold : UINT32_MAX;
    bool has_commits = encoder->commits_in_cycle_counts;
    // The short formats commit at least one element. No commits wraps, and so fits neither.
    uint32_t more_commits = has_commits ? commits - 1 : 0;

    if (excess < 4 && more_commits < 4) {
        put(encoder, HEADER_CYCLES_3 | more_commits << 2 | excess);
    } else if (excess < 16 && more_commits < 16) {
        put(encoder, has_commits ? HEADER_CYCLES_2 : HEADER_CYCLES_2_FULL);
        put(encoder, (has_commits ? more_commits : 0xf) << 4 | excess);
    } else {
        put(encoder, known ? HEADER_CYCLES_1 : HEADER_CYCLES_1_UNKNOWN);
        if (has_commits)
            put_varint(encoder, commits);
        if (known)
            put_varint(encoder, excess);
    }
}

void encoder_commit(struct encoder *encoder, uint32_t count)
{
    put(encoder, HEADER_COMMIT);
    put_varint(encoder, count);
}

void encoder_cancel(struct encoder *encoder, uint32_t count, bool then_mispredict)
{
    put(encoder, HEADER_CANCEL | then_mispredict);
    put_varint(encoder, count);
}

void encoder_mispredict(struct encoder *encoder)
{
    put(encoder, HEADER_MISPREDICT);
}

void encoder_q(struct encoder *encoder, uint32_t instructions, struct encoder_address next)
{
    enum address_form form = shortest_form(encoder, next);
    if (form == FORM_64) {
        put(encoder, HEADER_Q_COUNT);
        put_varint(encoder, instructions);
        encoder_address(encoder, next);
        return;
    }
    put_address(encoder, q_headers[form], form, next);
    put_varint(encoder, instructions);
}

void encoder_q_uncounted(struct encoder *encoder)
{
    put(encoder, HEADER_Q_BARE);
}

void encoder_transaction_start(struct encoder *encoder)
{
    put(encoder, HEADER_TRANSACTION_START);
}

void encoder_transaction_commit(struct encoder *encoder)
{
    put(encoder, HEADER_TRANSACTION_COMMIT);
}

void encoder_transaction_fail(struct encoder *encoder)
{
    // An exception whose address is unknown: an Ignore byte stands in its place, and address 0
    // enters the history.
    encoder_exception(encoder, EXCEPTION_TRANSACTION_FAIL, false);
    put(encoder, HEADER_IGNORE);
    remember_address(encoder, (struct encoder_address){0});
}
