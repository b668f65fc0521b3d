#include "live/payload_care.h"

#include "live/kernel_names.h"

#include <event-parse.h>

enum {
    MAX_NOTED_ADDRESSES = 1 << 16
};

/** It gives no name, since reading kallsyms now would hold up the draining. */
// NOLINTNEXTLINE(readability-non-const-parameter): it is a function_namer_fn
static const char *note_address(void *context, uint64_t address, uint64_t *start)
{
    struct payload_care *care = context;
    (void)start;
    if (care->addresses.count < MAX_NOTED_ADDRESSES)
        care->lacks_memory |= !table_put_number(&care->addresses, address, 0, 1);
    return NULL;
}

static bool shows_functions(const struct tep_event *format)
{
    const char *text = format->print_fmt.format;
    for (; text && (text = strstr(text, "%p")); text += 2) {
        if (text[2] && strchr("sSfF", text[2]))
            return true;
    }
    return false;
}

/** Recent kernels add the buffers of write(), pwrite64(), mq_timedsend() and add_key(). */
static size_t user_data_offset(struct tep_event *format)
{
    static const char *const names[] = {"__buf_val", "__u_msg_ptr_val", "___payload_val"};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        const struct tep_format_field *field = tep_find_field(format, names[i]);
        if (field && field->flags & TEP_FIELD_IS_DYNAMIC)
            return (size_t)field->offset;
    }
    return 0;
}

struct error *payload_care_init(struct payload_care *care, const struct consumer *consumer,
                                bool keeps_user_data)
{
    *care = (struct payload_care){.formats = consumer_formats(consumer)};
    VEC_FOR (attr, &consumer_selection(consumer)->attrs) {
        struct tep_event *format = tracepoint_formats_find(care->formats, attr->config);
        struct format_needs needs = {
            .shows_functions = format && shows_functions(format),
            .user_data_offset = format && !keeps_user_data ? user_data_offset(format) : 0,
        };
        TRY_ALLOC(VEC_PUSH(&care->needs, needs));
    }
    return tracepoint_formats_set_namer(care->formats, note_address, care);
}

/** Zeroes the data, and makes its length 0. */
static struct error *blank_user_data(struct payload_care *care, size_t offset,
                                     struct cursor *payload)
{
    if (offset + sizeof(uint32_t) > payload->left)
        return NULL;
    care->copy.count = 0;
    TRY_ALLOC(byte_vec_append(&care->copy, payload->at, payload->left));
    size_t start = (size_t)min_u64(load_u16(payload->at + offset), payload->left);
    size_t length = (size_t)min_u64(load_u16(payload->at + offset + 2), payload->left - start);
    memset(care->copy.items + start, 0, length);
    memset(care->copy.items + offset + 2, 0, sizeof(uint16_t));
    *payload = cursor_over(care->copy.items, care->copy.count);
    return NULL;
}

struct error *payload_care_apply(struct payload_care *care, const struct perf_attr *attr,
                                 struct cursor *payload)
{
    const struct format_needs *needs = &care->needs.items[attr->index];
    if (needs->shows_functions) // printing is what finds them
        tracepoint_formats_print(care->formats, attr->config, *payload);
    TRY_ALLOC(!care->lacks_memory);
    return needs->user_data_offset ? blank_user_data(care, needs->user_data_offset, payload) : NULL;
}

void payload_care_pack_functions(const struct payload_care *care, struct packer *lines)
{
    struct kernel_names names = {0};
    for (size_t i = 0; i < care->addresses.capacity; i++) {
        if (care->addresses.slots[i].number)
            kernel_names_pack(&names, care->addresses.slots[i].key[0], lines);
    }
    kernel_names_free(&names);
}

void payload_care_free(struct payload_care *care)
{
    VEC_FREE(&care->needs);
    table_free(&care->addresses);
    VEC_FREE(&care->copy);
}
