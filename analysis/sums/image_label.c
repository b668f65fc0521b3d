#include "analysis/sums/image_label.h"

#include <stdio.h>
#include <string.h>

#define HEX_DIGITS "0123456789abcdef"

enum {
    SHORTEST_USUAL_ID = 8,
    ID_WORD_BYTES = 4
};

static const char *const kind_prefixes[] = {
    [IMAGE_FILE] = "file:",
    [IMAGE_VDSO] = "vdso:",
    [IMAGE_KERNEL] = "kernel:",
    [IMAGE_MODULE] = "module:",
    [IMAGE_KERNEL_CODE] = "kernel-code:",
    [IMAGE_GUEST_KERNEL] = "guest-kernel:",
    [IMAGE_JIT] = "jit:",
    [IMAGE_ANONYMOUS] = "anonymous:",
};

/** Older recorders pad a short ID with zeros, and one binary must have one label. */
static struct build_id without_padding(struct build_id id)
{
    static const uint8_t zeros[ID_WORD_BYTES];
    while (id.size >= SHORTEST_USUAL_ID + ID_WORD_BYTES &&
           memcmp(id.bytes + id.size - ID_WORD_BYTES, zeros, ID_WORD_BYTES) == 0)
        id.size -= ID_WORD_BYTES;
    return id;
}

char *image_label_format(const struct image_identity *identity)
{
    struct build_id id = without_padding(identity->build_id);
    char text[BUILD_ID_TEXT_SIZE];
    char *label = NULL;
    int length = asprintf(&label, "%s%s:%s", kind_prefixes[identity->kind],
                          build_id_format(&id, text), identity->name);
    return length < 0 ? NULL : label;
}

static bool parse_id_and_name(const char *text, struct image_identity *identity)
{
    size_t digits = strspn(text, HEX_DIGITS);
    if (text[digits] != ':' || digits % 2 || digits / 2 > BUILD_ID_MAX_BYTES)
        return false;
    uint8_t bytes[BUILD_ID_MAX_BYTES];
    for (size_t i = 0; i < digits / 2; i++)
        bytes[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    identity->build_id = build_id_from_bytes(bytes, digits / 2);
    identity->name = text + digits + 1;
    return true;
}

bool image_label_parse(const char *label, struct image_identity *identity)
{
    for (size_t kind = 0; kind < ARRAY_SIZE(kind_prefixes); kind++) {
        size_t length = strlen(kind_prefixes[kind]);
        if (strncmp(label, kind_prefixes[kind], length) == 0) {
            *identity = (struct image_identity){.kind = (enum image_kind)kind};
            return parse_id_and_name(label + length, identity);
        }
    }
    return false;
}
