#include "tests/fuzz/targets.h"
#include "tracepoint/fields.h"
#include "tracepoint/tracing_data.h"

static void read_fields(struct tracepoint_formats *formats, uint64_t id, struct cursor payload)
{
    for (size_t index = 0;; index++) {
        struct tracepoint_field field = tracepoint_field_at(formats, id, index);
        if (!tracepoint_field_exists(&field))
            return;
        uint64_t value;
        char text[16];
        tracepoint_field_element(&field, payload, field.count - 1, &value);
        tracepoint_field_string(&field, payload, text, sizeof(text));
        tracepoint_field_find(formats, id, field.name);
    }
}

void fuzz_tracepoint(const struct bundle *bundle)
{
    struct packer data = {0};
    struct format_text format = {"system", bundle_find(bundle, "format")};
    tracing_data_pack(&(struct tracing_data){.long_size = sizeof(uint64_t),
                                             .formats = {.items = &format, .count = 1},
                                             .printk_formats = bundle_find(bundle, "strings")},
                      &data);
    AUTO(tracepoint_formats_free) struct tracepoint_formats *formats = NULL;
    bool is_whole = false;
    AUTO(error_free)
    struct error *error = tracepoint_formats_parse(cursor_over(data.bytes.items, data.bytes.count),
                                                   &formats, &is_whole);
    packer_free(&data);
    if (error)
        return;

    struct cursor payload = bundle_find(bundle, "payload");
    uint64_t id = payload.left >= sizeof(uint16_t) ? load_u16(payload.at) : 0;
    fuzz_require(strlen(tracepoint_formats_print(formats, id, payload)) < 16 * MIB,
                 "a payload's text is short");
    read_fields(formats, id, payload);
}
