#include "base/shell_word.h"

#include "base/packer.h"
#include "base/text.h"

#include <stdio.h>

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-.,/:"

static void pack_text(struct packer *word, const char *text)
{
    pack_bytes(word, text, strlen(text));
}

static void pack_quoted(struct packer *word, const char *text)
{
    pack_text(word, "'");
    while (*text) {
        size_t length = text_printable_length(text);
        if (*text == '\'') {
            pack_text(word, "'\\''");
        } else if (length) {
            pack_bytes(word, text, length);
        } else {
            char escape[sizeof("'$'\\xNN''")];
            snprintf(escape, sizeof(escape), "'$'\\x%02x''", (uint8_t)*text);
            pack_text(word, escape);
        }
        text += length ? length : 1;
    }
    pack_text(word, "'");
}

char *shell_word_for_path(const char *path)
{
    struct packer word = {0};
    if (path[0] == '-')
        pack_text(&word, "./");
    if (*path && !path[strspn(path, PLAIN_CHARACTERS)])
        pack_text(&word, path);
    else
        pack_quoted(&word, path);
    pack_u8(&word, 0);
    if (word.failed)
        packer_free(&word);
    return (char *)word.bytes.items;
}
