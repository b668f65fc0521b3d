#include "test-data/generator/case_packets.h"

#include "test-data/generator/encoder.h"
#include "test-data/generator/framer.h"

enum {
    ASID_BITS = 8,
    CYCLE_THRESHOLD = 4,
    TRACE_ID_COUNT = 128,
};

/** Where Linux takes exceptions from user space. */
#define EXCEPTION_VECTOR UINT64_C(0xffff800008010400)

struct piece_encoding {
    struct case_text *text;
    const struct case_code *code;
    const struct case_setup *setup;
    struct packer *output;
    struct framer framer;
    struct encoder encoders[TRACE_ID_COUNT]; // a shared sink takes turns among them
    uint64_t latest_time_ns;

    // The source of the next packet.
    const struct trace_settings *settings;
    struct encoder *encoder;

    // The packet at hand.
    struct word *arguments;
    unsigned line;
};

static const char *take_text(struct piece_encoding *piece)
{
    return words_take(piece->text, piece->arguments, piece->line);
}

static uint64_t take_number(struct piece_encoding *piece)
{
    return case_number(piece->text, piece->line, take_text(piece));
}

static struct encoder_address take_address(struct piece_encoding *piece)
{
    uint64_t value = case_code_address(piece->code, piece->line, take_text(piece));
    return (struct encoder_address){value, case_code_isa_at(piece->code, value) == CASE_T32};
}

static struct encoder_context take_context(struct piece_encoding *piece)
{
    static const char *const levels[] = {"el0", "el1", "el2"};
    struct encoder_context context = {0};
    for (size_t el = 0; el < ARRAY_SIZE(levels); el++) {
        if (words_flag(piece->arguments, levels[el]))
            context.el = (uint8_t)el;
    }
    if (words_find(piece->arguments, "tid")) {
        context.has_context_id = settings_have_context_id(piece->settings);
        context.has_vmid = settings_have_thread_in_vmid(piece->settings);
        context.context_id = (uint32_t)words_number(piece->text, piece->arguments, "tid", 0);
        context.vmid = context.context_id;
    }
    if (words_find(piece->arguments, "asid"))
        context.context_id = context.context_id << ASID_BITS |
                             (uint8_t)words_number(piece->text, piece->arguments, "asid", 0);
    return context;
}

static void put_info(struct piece_encoding *piece)
{
    uint32_t threshold = settings_have_cycle_counts(piece->settings) ? CYCLE_THRESHOLD : 0;
    encoder_trace_info(piece->encoder, threshold, 0);
}

static void put_sync(struct piece_encoding *piece)
{
    encoder_async(piece->encoder);
    put_info(piece);
}

static void put_context(struct piece_encoding *piece)
{
    encoder_context(piece->encoder, take_context(piece));
}

static void put_address_with_context(struct piece_encoding *piece)
{
    struct encoder_address address = take_address(piece);
    struct encoder_context context = take_context(piece);
    context.aarch32 = case_code_isa_at(piece->code, address.value) != CASE_A64;
    encoder_address_with_context(piece->encoder, address, context);
}

static void put_address(struct piece_encoding *piece)
{
    if (piece->arguments && piece->arguments->next)
        put_address_with_context(piece);
    else
        encoder_address(piece->encoder, take_address(piece));
}

static void put_resume(struct piece_encoding *piece)
{
    encoder_trace_on(piece->encoder);
    put_address_with_context(piece);
}

static void put_start(struct piece_encoding *piece)
{
    put_sync(piece);
    put_resume(piece);
}

static void put_returned(struct piece_encoding *piece)
{
    struct encoder_address address = take_address(piece);
    if (!settings_have_return_stack(piece->settings))
        encoder_address(piece->encoder, address);
}

static void put_vector(struct piece_encoding *piece)
{
    struct encoder_context kernel = {.el = settings_have_thread_in_vmid(piece->settings) ? 2 : 1};
    struct encoder_address vector = {.value = EXCEPTION_VECTOR};
    encoder_address_with_context(piece->encoder, vector, kernel);
}

static void put_atoms(struct piece_encoding *piece)
{
    const char *letters = take_text(piece);
    size_t count = strlen(letters);
    if (strspn(letters, "EN") != count || count > ENCODER_MAX_ATOMS) {
        case_fail(piece->text, piece->line, "atoms are up to %d of E and N", ENCODER_MAX_ATOMS);
        return;
    }
    uint64_t atoms = 0;
    for (size_t i = 0; i < count; i++)
        atoms |= (uint64_t)(letters[i] == 'E') << i;
    encoder_atoms(piece->encoder, atoms, (unsigned)count);
}

static unsigned take_exception_type(struct piece_encoding *piece)
{
    static const char *const names[] = {
        [ENCODER_EXCEPTION_CALL] = "svc",
        [ENCODER_EXCEPTION_TRAP] = "trap",
        [ENCODER_EXCEPTION_INSTRUCTION_FAULT] = "instruction-fault",
        [ENCODER_EXCEPTION_DATA_FAULT] = "data-fault",
        [ENCODER_EXCEPTION_IRQ] = "irq",
        [ENCODER_EXCEPTION_FIQ] = "fiq",
    };
    const char *name = take_text(piece);
    for (unsigned type = 0; type < ARRAY_SIZE(names); type++) {
        if (names[type] && strcmp(name, names[type]) == 0)
            return type;
    }
    return (unsigned)case_number(piece->text, piece->line, name);
}

static void put_exception(struct piece_encoding *piece)
{
    bool at_target = words_flag(piece->arguments, "at-target");
    encoder_exception(piece->encoder, take_exception_type(piece), at_target);
    encoder_address(piece->encoder, take_address(piece));
}

static void put_exception_return(struct piece_encoding *piece)
{
    if (piece->settings->protocol == PROTOCOL_ETMV4)
        encoder_exception_return(piece->encoder);
}

static void put_timestamp(struct piece_encoding *piece)
{
    uint64_t time_ns = take_number(piece);
    piece->latest_time_ns = max_u64(piece->latest_time_ns, time_ns);
    if (settings_have_timestamps(piece->settings))
        encoder_timestamp(piece->encoder, piece->setup->epoch + time_ns / piece->setup->tick_ns);
}

static void put_cycles(struct piece_encoding *piece)
{
    uint32_t cycles = (uint32_t)take_number(piece);
    if (settings_have_cycle_counts(piece->settings))
        encoder_cycle_count(piece->encoder, cycles, 0);
}

static void put_commit(struct piece_encoding *piece)
{
    encoder_commit(piece->encoder, (uint32_t)take_number(piece));
}

static void put_cancel(struct piece_encoding *piece)
{
    encoder_cancel(piece->encoder, (uint32_t)take_number(piece), false);
}

static void put_q(struct piece_encoding *piece)
{
    uint32_t count = (uint32_t)take_number(piece);
    encoder_q(piece->encoder, count, take_address(piece));
}

static void put_source(struct piece_encoding *piece)
{
    encoder_source_address(piece->encoder, take_address(piece));
}

static void put_bytes(struct piece_encoding *piece)
{
    for (const struct word *word = piece->arguments; word; word = word->next) {
        uint8_t byte = (uint8_t)take_number(piece);
        encoder_raw(piece->encoder, &byte, sizeof(byte));
    }
}

static void put_barrier(struct piece_encoding *piece)
{
    if (piece->setup->is_raw)
        case_fail(piece->text, piece->line, "raw trace has no barriers");
    framer_barrier(&piece->framer);
}

static void select_cpu(struct piece_encoding *piece, int32_t cpu)
{
    const struct trace_unit *unit = case_setup_unit(piece->setup, cpu);
    if (!unit) {
        case_fail(piece->text, piece->line, "there is no statement `cpu %d`", cpu);
        return;
    }
    piece->settings = &unit->settings;
    piece->encoder = &piece->encoders[unit->trace_id % TRACE_ID_COUNT];
}

static void change_source(struct piece_encoding *piece)
{
    if (words_find(piece->arguments, "id")) {
        uint64_t trace_id = words_number(piece->text, piece->arguments, "id", 0);
        piece->encoder = &piece->encoders[trace_id % TRACE_ID_COUNT];
    } else {
        select_cpu(piece, (int32_t)words_number(piece->text, piece->arguments, "cpu", 0));
    }
}

static const struct packet_kind {
    const char *name;
    void (*put_plain)(struct encoder *encoder); // for one that needs nothing of the case
    void (*put)(struct piece_encoding *piece);
} packet_kinds[] = {
    {"async", .put_plain = encoder_async},
    {"on", .put_plain = encoder_trace_on},
    {"overflow", .put_plain = encoder_overflow},
    {"discard", .put_plain = encoder_discard},
    {"ignore", .put_plain = encoder_ignore},
    {"mispredict", .put_plain = encoder_mispredict},
    {"tstart", .put_plain = encoder_transaction_start},
    {"tcommit", .put_plain = encoder_transaction_commit},
    {"tfail", .put_plain = encoder_transaction_fail},
    {"info", .put = put_info},
    {"sync", .put = put_sync},
    {"start", .put = put_start},
    {"resume", .put = put_resume},
    {"context", .put = put_context},
    {"addr", .put = put_address},
    {"returned", .put = put_returned},
    {"vector", .put = put_vector},
    {"atom", .put = put_atoms},
    {"exception", .put = put_exception},
    {"eret", .put = put_exception_return},
    {"ts", .put = put_timestamp},
    {"cycles", .put = put_cycles},
    {"commit", .put = put_commit},
    {"cancel", .put = put_cancel},
    {"q", .put = put_q},
    {"source", .put = put_source},
    {"bytes", .put = put_bytes},
    {"barrier", .put = put_barrier},
    {"from", .put = change_source},
};

static const struct packet_kind *find_packet_kind(const struct word *word)
{
    for (size_t i = 0; i < ARRAY_SIZE(packet_kinds); i++) {
        if (word_is(word, packet_kinds[i].name))
            return &packet_kinds[i];
    }
    return NULL;
}

static void drain_encoder(struct piece_encoding *piece)
{
    byte_vec *bytes = &piece->encoder->bytes;
    uint8_t trace_id = (uint8_t)(piece->encoder - piece->encoders);
    if (piece->setup->is_raw)
        pack_bytes(piece->output, bytes->items, bytes->count);
    else if (bytes->count)
        framer_write(&piece->framer, trace_id, bytes->items, bytes->count);
    bytes->count = 0;
    piece->output->failed |= piece->encoder->failed;
}

static void put_packet(struct piece_encoding *piece, const struct word *word)
{
    const struct packet_kind *kind = find_packet_kind(word);
    if (!kind) {
        case_fail(piece->text, word->line, "\"%s\" is not a packet",
                  word->key ? word->key : word->text);
        return;
    }
    piece->arguments = word->arguments;
    piece->line = word->line;
    for (uint64_t i = 0; i < word->repeat && !piece->text->error; i++) {
        for (struct word *argument = word->arguments; argument; argument = argument->next)
            argument->used = false;
        if (kind->put)
            kind->put(piece);
        else
            kind->put_plain(piece->encoder);
        words_refuse_unused(piece->text, word->arguments);
        drain_encoder(piece);
    }
}

static void put_group(struct piece_encoding *piece, const struct word *group)
{
    for (uint64_t i = 0; i < group->repeat; i++) {
        for (const struct word *word = group->arguments; word; word = word->next)
            put_packet(piece, word);
    }
}

uint64_t case_packets_encode(const struct case_code *code, const struct case_setup *setup,
                             int32_t cpu, struct word *words, struct packer *bytes)
{
    struct piece_encoding piece = {
        .text = code->text, .code = code, .setup = setup, .output = bytes};
    select_cpu(&piece, cpu);
    for (struct word *word = words; word && piece.encoder; word = word->next) {
        if (word_is(word, ""))
            put_group(&piece, word);
        else if (!word->used)
            put_packet(&piece, word);
        word->used = true;
    }
    framer_flush(&piece.framer);
    pack_bytes(bytes, piece.framer.bytes.items, piece.framer.bytes.count);
    if (bytes->failed || piece.framer.failed)
        case_keep_error(piece.text, error_no_memory());

    framer_free(&piece.framer);
    for (size_t i = 0; i < ARRAY_SIZE(piece.encoders); i++)
        encoder_free(&piece.encoders[i]);
    return piece.latest_time_ns;
}
