#include "tracepoint/formats.h"

#include "tracepoint/format_guard.h"
#include "tracepoint/payload_guard.h"
#include "tracepoint/tracing_data.h"

#include <event-parse.h>
#include <limits.h>
#include <stdio.h>

/** libtraceevent's, before the plain fields of a sound payload whose print format is too new. */
#define UNPARSED_MARK "[FAILED TO PARSE] "

enum {
    PAYLOAD_SLACK = 16
};

struct tracepoint_formats {
    struct tep_handle *tep;
    struct trace_seq text;
    byte_vec payload;
    function_namer_fn *namer;
    void *namer_context;
};

/** A format that is damaged costs only its own events their text. */
static struct error *parse_format(struct tep_handle *tep, const struct format_text *format,
                                  bool *is_whole)
{
    char *text = strndup((const char *)format->text.at, format->text.left);
    TRY_ALLOC(text);
    size_t length = format_guard_safe_length(text);
    if (length)
        tep_parse_event(tep, text, length, format->system);
    else if (strcmp(format->system, "ftrace") != 0) // some of its own are irregular
        *is_whole = false;
    free(text);
    return NULL;
}

/** A line is ADDRESS : "TEXT". */
static void parse_printk_format(struct tep_handle *tep, const char *line)
{
    static const char separator[] = " : \"";
    static const char ending[] = "\\n";
    char *text;
    uint64_t address = strtoull(line, &text, 16);
    if (strncmp(text, separator, strlen(separator)) != 0)
        return;
    text += strlen(separator);
    size_t length = strlen(text);
    length -= length && text[length - 1] == '"';
    if (length >= strlen(ending) &&
        memcmp(text + length - strlen(ending), ending, strlen(ending)) == 0)
        length -= strlen(ending);
    // libtraceevent looks for this ending to cut it off, even before the start of a short text.
    char *ended = NULL;
    if (asprintf(&ended, "\"%.*s%s\"", (int)length, text, ending) < 0)
        return;
    tep_register_print_string(tep, ended, address);
    free(ended);
}

static void parse_printk_formats(struct tep_handle *tep, struct cursor text)
{
    char *copy = text.left ? strndup((const char *)text.at, text.left) : NULL;
    for (char *rest = copy; rest;)
        parse_printk_format(tep, strsep(&rest, "\n"));
    free(copy);
}

static struct error *parse_tracing_data(struct tep_handle *tep, struct cursor bytes, bool *is_whole)
{
    struct tracing_data data = {0};
    struct error *error = tracing_data_split(bytes, &data, is_whole);
    tep_set_file_bigendian(tep, TEP_LITTLE_ENDIAN);
    tep_set_long_size(tep, data.long_size);
    tep_set_page_size(tep, data.page_size);
    for (size_t i = 0; i < data.formats.count && !error; i++)
        error = parse_format(tep, &data.formats.items[i], is_whole);
    parse_printk_formats(tep, data.printk_formats);
    tracing_data_free(&data);
    return error;
}

struct error *tracepoint_formats_parse(struct cursor tracing_data, struct tracepoint_formats **out,
                                       bool *is_whole)
{
    struct tracepoint_formats *formats = calloc(1, sizeof(*formats));
    TRY_ALLOC(formats);
    tep_set_loglevel(TEP_LOG_NONE);
    trace_seq_init(&formats->text);
    formats->tep = tep_alloc();
    if (!formats->tep) {
        tracepoint_formats_free(formats);
        return error_no_memory();
    }
    tep_set_flag(formats->tep, TEP_NSEC_OUTPUT);
    struct error *error = parse_tracing_data(formats->tep, tracing_data, is_whole);
    if (error)
        tracepoint_formats_free(formats);
    else
        *out = formats;
    return error;
}

void tracepoint_formats_free(struct tracepoint_formats *formats)
{
    if (!formats)
        return;
    if (formats->tep)
        tep_free(formats->tep);
    trace_seq_destroy(&formats->text);
    VEC_FREE(&formats->payload);
    free(formats);
}

static char *resolve_function(void *context, unsigned long long *address, char **module)
{
    const struct tracepoint_formats *formats = context;
    uint64_t start = *address;
    const char *name = formats->namer(formats->namer_context, *address, &start);
    *address = start;
    *module = NULL;
    return (char *)name;
}

struct error *tracepoint_formats_set_namer(struct tracepoint_formats *formats,
                                           function_namer_fn *namer, void *context)
{
    formats->namer = namer;
    formats->namer_context = context;
    TRY_ALLOC(tep_set_function_resolver(formats->tep, resolve_function, formats) == 0);
    return NULL;
}

struct tep_handle *tracepoint_formats_handle(struct tracepoint_formats *formats)
{
    return formats ? formats->tep : NULL;
}

struct tep_event *tracepoint_formats_find(struct tracepoint_formats *formats, uint64_t id)
{
    return formats && id <= INT_MAX ? tep_find_event(formats->tep, (int)id) : NULL;
}

bool tracepoint_formats_name(struct tracepoint_formats *formats, uint64_t id, char *name,
                             size_t size)
{
    const struct tep_event *format = tracepoint_formats_find(formats, id);
    if (format)
        snprintf(name, size, "%s:%s", format->system, format->name);
    return format != NULL;
}

const char *tracepoint_formats_print(struct tracepoint_formats *formats, uint64_t id,
                                     struct cursor payload)
{
    struct tep_event *format = tracepoint_formats_find(formats, id);
    if (!format)
        return "[the capture has no format for this event]";
    // libtraceevent picks the format by the payload's own first field.
    if (payload.left < sizeof(uint16_t) || load_u16(payload.at) != id ||
        !payload_holds_fields(format, payload))
        return "[malformed payload]";

    // The zeros after the copy end any string that lacks its own.
    static const uint8_t zeros[PAYLOAD_SLACK];
    formats->payload.count = 0;
    if (!byte_vec_append(&formats->payload, payload.at, payload.left) ||
        !byte_vec_append(&formats->payload, zeros, sizeof(zeros)))
        return "[out of memory]";
    struct tep_record record = {.data = formats->payload.items, .size = (int)payload.left};
    trace_seq_reset(&formats->text);
    int flags = format->flags;
    if (!payload_suits_print_format(format, payload))
        format->flags |= (int)TEP_EVENT_FL_FAILED; // it then lists the fields by name
    tep_print_event(formats->tep, &formats->text, &record, "%s", TEP_PRINT_INFO);
    bool lists_fields = format->flags & TEP_EVENT_FL_FAILED;
    format->flags = flags;
    if (formats->text.len && formats->text.buffer[formats->text.len - 1] == '\n') // as markers end
        formats->text.len--;
    trace_seq_terminate(&formats->text);
    if (formats->text.state != TRACE_SEQ__GOOD)
        return "[out of memory]";
    bool has_excuse = strncmp(formats->text.buffer, UNPARSED_MARK, strlen(UNPARSED_MARK)) == 0;
    return formats->text.buffer + (has_excuse && lists_fields ? strlen(UNPARSED_MARK) : 0);
}
