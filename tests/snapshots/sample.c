#include "tests/snapshots/sample.h"

#include "base/packer.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

enum {
    RANGE_COLUMNS = 4
};

void trace_loop(struct encoder *encoder, uint64_t address, struct encoder_context context,
                unsigned laps)
{
    encoder_async(encoder);
    encoder_trace_info(encoder, 0, 0);
    encoder_trace_on(encoder);
    encoder_address_with_context(encoder, (struct encoder_address){.value = address}, context);
    for (unsigned i = 0; i < laps; i++)
        encoder_atoms(encoder, 1, 1);
}

void frame_trace(struct framer *framer, uint8_t trace_id, struct encoder *encoder)
{
    assert_false(encoder->failed);
    framer_write(framer, trace_id, encoder->bytes.items, encoder->bytes.count);
    encoder_free(encoder);
}

void put_file(const char *folder, const char *name, const void *bytes, size_t size)
{
    char *path = format_text("%s/%s", folder, name);
    write_whole_file(path, bytes, size);
    free(path);
}

void put_text(const char *folder, const char *name, const char *text)
{
    put_file(folder, name, text, strlen(text));
}

void put_stream(const char *folder, const char *name, struct encoder *encoder)
{
    assert_false(encoder->failed);
    put_file(folder, name, encoder->bytes.items, encoder->bytes.count);
    encoder_free(encoder);
}

void put_frames(const char *folder, const char *name, struct framer *framer)
{
    framer_flush(framer);
    assert_false(framer->failed);
    put_file(folder, name, framer->bytes.items, framer->bytes.count);
    framer_free(framer);
}

static void pack_first_columns(struct packer *text, char *line)
{
    for (int column = 1; column <= RANGE_COLUMNS && line; column++) {
        const char *word = strsep(&line, " ");
        pack_bytes(text, word, strlen(word));
        pack_u8(text, column < RANGE_COLUMNS ? ' ' : '\n');
    }
}

void assert_ranges(struct program_result result, const char *expected, const char *warning)
{
    if (warning)
        assert_contains(result.errors, warning);
    else
        assert_string_equal(result.errors, "");
    assert_int_equal(result.status, 0);

    struct packer ranges = {0};
    char *rest = result.output;
    for (char *line; (line = strsep(&rest, "\n"));) {
        if (*line && *line != '#')
            pack_first_columns(&ranges, line);
    }
    pack_string(&ranges, "");
    assert_false(ranges.failed);
    assert_string_equal((const char *)ranges.bytes.items, expected);
    packer_free(&ranges);
    program_result_free(&result);
}

void assert_refused(struct program_result result, const char *part)
{
    assert_contains(result.errors, part);
    assert_int_equal(result.status, 2);
    program_result_free(&result);
}
