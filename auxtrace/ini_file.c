#include "auxtrace/ini_file.h"

#include "base/cursor.h"
#include "base/text.h"

#include <ctype.h>
#include <iconv.h>
#include <ini.h>

#define MAX_INI_BYTES (4 * MIB)
#define UTF8_BOM "\xef\xbb\xbf"

enum {
    MAX_ENTRIES = 1 << 16,
    UTF16_BOM = 0xfeff,
    UTF16_SWAPPED_BOM = 0xfffe,
    // libinih ends a key at a colon, and keys such as TRCIDR0(id:0x78) hold one.
    HIDDEN_COLON = '\1',
};

/** Hands libinih one tidy line at a time, and gathers what it finds. */
struct parser {
    struct ini_file *file;
    struct arena *storage;
    char *next_line;
    const char *overhang; // of the current line: what libinih's buffer had no room for
    unsigned line;
    bool is_out_of_memory;
};

static char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length && isspace((unsigned char)text[length - 1]))
        text[--length] = '\0';
    return text;
}

static char *unquote(char *text)
{
    size_t length = strlen(text);
    if (length < 2 || !strchr("\"'", text[0]) || text[length - 1] != text[0])
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static void cut_comment(char *line)
{
    for (char *at = line; *at; at++) {
        bool begins_word = at == line || strchr("= \t", at[-1]);
        char *closing = begins_word && strchr("\"'", *at) ? strchr(at + 1, *at) : NULL;
        if (closing) {
            at = closing;
        } else if (*at == ';' || *at == '#') {
            *at = '\0';
            return;
        }
    }
}

static void replace_before(char *text, const char *end, char from, char to)
{
    for (; end && text < end; text++) {
        if (*text == from)
            *text = to;
    }
}

static char *take_line(struct parser *parser)
{
    char *line = parser->next_line;
    char *end = line + strcspn(line, "\r\n");
    parser->next_line = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    parser->line++;
    *end = '\0';
    return line;
}

static char *read_line(char *buffer, int size, void *context)
{
    struct parser *parser = context;
    if (!*parser->next_line)
        return NULL;
    char *line = take_line(parser);
    cut_comment(line);
    line = trim(line); // libinih would join an indented line to the one before
    replace_before(line, strchr(line, '='), ':', HIDDEN_COLON);

    size_t length = strnlen(line, (size_t)size - sizeof("\r\n"));
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    memcpy(buffer, line, length);
    buffer[length] = '\0';
    parser->overhang = line + length;
    return buffer;
}

/** A tidy copy of @text followed by @more, or NULL. */
static const char *keep(struct parser *parser, const char *text, const char *more)
{
    char *copy = arena_alloc(parser->storage, strlen(text) + strlen(more) + 1);
    if (!copy)
        return NULL;
    replace_before(copy, stpcpy(stpcpy(copy, text), more), HIDDEN_COLON, ':');
    return unquote(trim(copy));
}

static int add_entry(void *context, const char *section, const char *key, const char *value)
{
    struct parser *parser = context;
    if (parser->file->entries.count > MAX_ENTRIES)
        return true;
    struct ini_entry entry = {
        .section = keep(parser, section, ""),
        .key = keep(parser, key, ""),
        .value = keep(parser, value, parser->overhang),
        .line = parser->line,
    };
    if (!entry.section || !entry.key || !entry.value || !VEC_PUSH(&parser->file->entries, entry))
        parser->is_out_of_memory = true;
    return true;
}

/** Windows saves "Unicode" as UTF-16. */
static struct error *convert_utf16(const char *name, byte_vec *text)
{
    byte_vec converted = {0};
    TRY_ALLOC(VEC_RESERVE(&converted, 2 * text->count));
    char *in = (char *)text->items;
    char *out = (char *)converted.items;
    size_t in_left = text->count;
    size_t out_left = converted.capacity;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool is_converted = (intptr_t)converter != -1;
    if (is_converted) {
        is_converted = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
        iconv_close(converter);
    }
    converted.count = converted.capacity - out_left;
    VEC_FREE(text);
    *text = converted;
    return is_converted
               ? NULL
               : error_new(ERROR_FORMAT, "cannot read %s as UTF-16; save it as UTF-8", name);
}

static struct error *load_text(const struct source *source, byte_vec *text)
{
    if (source->size > MAX_INI_BYTES)
        return error_new(ERROR_FORMAT, "%s is too large for an .ini file (the limit is %zu MiB)",
                         source->name, MAX_INI_BYTES / MIB);
    TRY(extent_load(&(struct extent){source, 0, source->size}, text));
    uint16_t mark = text->count >= sizeof(mark) ? load_u16(text->items) : 0;
    if (mark == UTF16_BOM || mark == UTF16_SWAPPED_BOM)
        TRY(convert_utf16(source->name, text));
    size_t length = text->count;
    TRY_ALLOC(byte_vec_append(text, "", 1));
    if (strlen((const char *)text->items) < length)
        return error_new(ERROR_FORMAT,
                         "%s holds NUL bytes, so it is no .ini file; save it as UTF-8",
                         source->name);
    return NULL;
}

static struct error *parse_text(struct ini_file *file, char *text, struct arena *storage)
{
    if (strncmp(text, UTF8_BOM, strlen(UTF8_BOM)) == 0)
        text += strlen(UTF8_BOM);
    struct parser parser = {.file = file, .storage = storage, .next_line = text};
    int bad_line = ini_parse_stream(read_line, &parser, add_entry, &parser);
    TRY_ALLOC(bad_line >= 0 && !parser.is_out_of_memory);
    if (file->entries.count > MAX_ENTRIES)
        return error_new(ERROR_FORMAT, "%s has more keys than the limit of %s; leave some out",
                         file->name, GROUPED(MAX_ENTRIES));
    if (bad_line)
        return error_new(
            ERROR_FORMAT,
            "%s:%d: this line is neither [section] nor key=value; mend it, or begin it "
            "with ; to make it a comment",
            file->name, bad_line);
    return NULL;
}

struct error *ini_file_read(struct ini_file *file, const struct source *source,
                            struct arena *storage)
{
    file->entries.count = 0;
    TRY_ALLOC(file->name = arena_copy(storage, source->name, strlen(source->name)));
    byte_vec text = {0};
    struct error *error = load_text(source, &text);
    if (!error && text.items)
        error = parse_text(file, (char *)text.items, storage);
    VEC_FREE(&text);
    return error;
}
