#include "machine/text_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLANKS " \t"
#define UTF8_MARK "\xef\xbb\xbf"
#define MAX_TEXT_BYTES (512 * MIB)
#define READ_BYTES (64 * KIB)

FILE *plain_file_open(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return NULL;
    struct stat status;
    FILE *file = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? fdopen(fd, "r") : NULL;
    if (!file) {
        close(fd);
        errno = EINVAL;
    }
    return file;
}

/** PowerShell's `>` writes UTF-16. Characters beyond ASCII, which these lists avoid, become "?". */
static void narrow_utf16(byte_vec *text)
{
    uint8_t *bytes = text->items;
    bool is_big_endian = text->count >= 2 && bytes[0] == 0xfe && bytes[1] == 0xff;
    bool is_little_endian = text->count >= 2 && bytes[0] == 0xff && bytes[1] == 0xfe;
    if (!is_big_endian && !is_little_endian)
        return;
    size_t count = 0;
    for (size_t at = 2; at + 1 < text->count; at += 2) {
        uint8_t low = bytes[at + is_big_endian];
        bytes[count++] = bytes[at + is_little_endian] || !isascii(low) ? '?' : low;
    }
    text->count = count;
}

static bool prepare(struct text_file *file)
{
    narrow_utf16(&file->bytes);
    if (!VEC_PUSH(&file->bytes, 0))
        return false;
    bool has_mark = strncmp((char *)file->bytes.items, UTF8_MARK, strlen(UTF8_MARK)) == 0;
    file->next = has_mark ? strlen(UTF8_MARK) : 0;
    return true;
}

/** Files in /proc do not tell their size. */
static struct error *read_to_end(FILE *stream, const char *path, byte_vec *bytes)
{
    struct stat status;
    uint64_t size = fstat(fileno(stream), &status) == 0 ? (uint64_t)status.st_size : 0;
    for (size_t count = READ_BYTES; count == READ_BYTES; bytes->count += count) {
        if (max_u64(size, bytes->count) > MAX_TEXT_BYTES)
            return error_new(ERROR_UNSUPPORTED, "%s is longer than the limit of %zu MiB", path,
                             MAX_TEXT_BYTES / MIB);
        TRY_ALLOC(VEC_RESERVE(bytes, READ_BYTES));
        count = fread(bytes->items + bytes->count, 1, READ_BYTES, stream);
    }
    return ferror(stream) ? error_from_errno("cannot read %s", path) : NULL;
}

struct error *text_file_read(struct text_file *file, const char *path)
{
    FILE *stream = plain_file_open(path);
    if (!stream)
        return errno == EINVAL ? error_new(ERROR_FORMAT, "%s is not a plain file", path)
                               : error_from_errno("cannot open %s", path);
    struct error *error = read_to_end(stream, path, &file->bytes);
    fclose(stream);
    if (!error && !prepare(file))
        error = error_no_memory();
    if (error)
        text_file_free(file);
    return error;
}

bool text_file_set(struct text_file *file, const void *bytes, size_t size)
{
    text_file_free(file);
    if (byte_vec_append(&file->bytes, bytes, size) && prepare(file))
        return true;
    text_file_free(file);
    return false;
}

char *text_file_next_line(struct text_file *file)
{
    while (file->next < file->bytes.count) {
        char *line = (char *)file->bytes.items + file->next;
        size_t length = strcspn(line, "\r\n");
        file->next += length + 1;
        while (length > 0 && isblank((unsigned char)line[length - 1]))
            length--;
        line[length] = '\0';
        if (length > 0)
            return line + strspn(line, BLANKS);
    }
    return NULL;
}

void text_file_free(struct text_file *file)
{
    VEC_FREE(&file->bytes);
    file->next = 0;
}

char *line_take_word(char **line)
{
    char *word = *line;
    char *end = word + strcspn(word, BLANKS);
    *line = end + strspn(end, BLANKS);
    *end = '\0';
    return word;
}

bool line_take_hex(char **line, uint64_t *value)
{
    const char *word = line_take_word(line);
    char *end = NULL;
    errno = 0;
    *value = strtoull(word, &end, 16);
    return isxdigit((unsigned char)word[0]) && *end == '\0' && errno == 0;
}
