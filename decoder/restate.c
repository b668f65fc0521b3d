#include "decoder/restate.h"

enum {
    HEADER_TRACE_INFO = 0x01,
    HEADER_CYCLE_COUNT = 0x0e,
    HEADER_CONTEXT = 0x81,
    // One more for T32.
    HEADER_CONTEXT_AND_32_BITS = 0x82,
    HEADER_CONTEXT_AND_ADDRESS = 0x85,
    HEADER_ADDRESS = 0x9d,
    HEADER_Q_AND_32_BITS = 0xaa,
    HEADER_SOURCE_ADDRESS = 0xb8,

    TRCIDR0_HAS_Q = 3 << 15,
    CONTINUES = 0x80,
    MAX_CYCLE_COUNT = (1 << 21) - 1,
};

static void put(struct restated *out, uint8_t byte)
{
    if (out->size < sizeof(out->bytes))
        out->bytes[out->size++] = byte;
}

static void put_all(struct restated *out, const uint8_t *from, const uint8_t *end)
{
    while (from < end)
        put(out, *from++);
}

static void put_number(struct restated *out, uint64_t number)
{
    for (; number >= CONTINUES; number >>= 7)
        put(out, (uint8_t)(number | CONTINUES));
    put(out, (uint8_t)number);
}

static void put_low_address(struct restated *out, uint8_t header, uint64_t address, bool is_thumb)
{
    put(out, (uint8_t)(header + is_thumb));
    put(out, (uint8_t)(is_thumb ? bit_field(address, 7, 1) : bit_field(address, 8, 2)));
    put(out, (uint8_t)(is_thumb ? bit_field(address, 15, 8) : bit_field(address, 15, 9)));
    put(out, (uint8_t)(address >> 16));
    put(out, (uint8_t)(address >> 24));
}

static void put_address(struct restated *out, uint8_t header, uint64_t address, bool is_thumb)
{
    put_low_address(out, header, address, is_thumb);
    for (unsigned shift = 32; shift < 64; shift += 8)
        put(out, (uint8_t)(address >> shift));
}

/**
 * OpenCSD 1.3.3 reads a Q element after freeing it, unless its address is in its own packet. That
 * has room for only 32 bits, so the whole address follows.
 */
static void put_q(struct restated *out, const struct element *element)
{
    put_low_address(out, HEADER_Q_AND_32_BITS, element->value, element->is_thumb);
    put_number(out, element->count);
    put_address(out, HEADER_ADDRESS, element->value, element->is_thumb);
}

/** Where the context begins in a packet that has one. */
static const uint8_t *context_in(const uint8_t *packet)
{
    if (*packet >= HEADER_CONTEXT_AND_ADDRESS)
        return packet + 1 + sizeof(uint64_t);
    return packet + 1 + (*packet >= HEADER_CONTEXT_AND_32_BITS ? sizeof(uint32_t) : 0);
}

static void put_address_of(struct restated *out, const struct element *element,
                           const uint8_t *packet, const uint8_t *end)
{
    put_address(out, element->has_context ? HEADER_CONTEXT_AND_ADDRESS : HEADER_ADDRESS,
                element->value, element->is_thumb);
    if (element->has_context)
        put_all(out, context_in(packet), end);
}

bool restate_is_needed(const struct trace_settings *settings)
{
    // Only ETE has source addresses.
    return settings->protocol == PROTOCOL_ETE ||
           (settings->protocol == PROTOCOL_ETMV4 &&
            (settings->idr8 || settings->idr0 & TRCIDR0_HAS_Q));
}

struct restated restate_address(uint64_t address, bool is_thumb)
{
    struct restated out = {.size = 0};
    put_address(&out, HEADER_ADDRESS, address, is_thumb);
    return out;
}

struct restated restate(const struct element *element, const uint8_t *packet)
{
    struct restated out = {.size = 0};
    const uint8_t *end = packet + element->size;
    if (element->kind == ELEMENT_EXCEPTION && element->has_address) {
        const uint8_t *address = packet + (packet[1] & CONTINUES ? 3 : 2);
        put_all(&out, packet, address);
        put_address_of(&out, element, address, end);
    } else if (element->kind == ELEMENT_ADDRESS) {
        put_address_of(&out, element, packet, end);
    } else if (element->kind == ELEMENT_CONTEXT) { // or what a mispredict has left of an address
        if (element->has_context) {
            put(&out, HEADER_CONTEXT);
            put_all(&out, context_in(packet), end);
        }
    } else if (element->kind == ELEMENT_SOURCE_ADDRESS) {
        put_address(&out, HEADER_SOURCE_ADDRESS, element->value, element->is_thumb);
    } else if (element->kind == ELEMENT_Q) {
        put_q(&out, element);
    } else if (element->kind == ELEMENT_CYCLES) {
        put(&out, HEADER_CYCLE_COUNT);
        put_number(&out, min_u64(element->value, MAX_CYCLE_COUNT));
    } else if (element->kind == ELEMENT_TRACE_INFO) {
        put(&out, HEADER_TRACE_INFO);
        put(&out, 0); // no sections
    } else {
        put_all(&out, packet, end);
    }
    return out;
}
