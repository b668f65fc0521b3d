#include "export/reports/verdict_list.h"

#include "base/text.h"
#include "export/json.h"

typedef void text_writer_fn(struct output *output, const char *text);

/** As in "per-symbol parse in libz.so". */
static void write_title(const struct verdict *verdict, text_writer_fn *write, struct output *output)
{
    output_string(output, verdict->check);
    if (verdict->symbol) {
        output_char(output, ' ');
        write(output, verdict->symbol);
    }
    if (verdict->binary) {
        output_string(output, " in ");
        write(output, verdict->binary);
    }
}

void verdicts_write_text(const struct verdicts *verdicts, const struct style *style,
                         struct output *output)
{
    VEC_FOR (verdict, &verdicts->list) {
        style_use(style, output, verdict->has_passed ? INK_GOOD : INK_WARNING);
        output_string(output, verdict->has_passed ? "ok    " : "FAIL  ");
        style_use(style, output, INK_BOLD);
        write_title(verdict, output_text, output);
        style_use(style, output, INK_PLAIN);
        output_string(output, ": ");
        output_text(output, verdict->message);
        output_char(output, '\n');
    }
    if (verdicts->failures)
        output_printf(output, "%zu of %zu checks failed\n", verdicts->failures,
                      verdicts->list.count);
    else
        output_printf(output, "All %zu checks passed\n", verdicts->list.count);
}

static void add_verdict(struct json_object *object, const struct verdict *verdict)
{
    json_add_text(object, "check", verdict->check);
    if (verdict->binary)
        json_add_text(object, "dso", verdict->binary);
    if (verdict->symbol)
        json_add_text(object, "sym", verdict->symbol);
    json_add_bool(object, "passed", verdict->has_passed);
    json_add_text(object, "message", verdict->message);
    if (verdict->has_value)
        json_add_count(object, "value", verdict->value);
    if (verdict->has_limit)
        json_add_count(object, "limit", verdict->limit);
    if (verdict->has_baseline)
        json_add_count(object, "baseline", verdict->baseline);
}

void verdicts_write_json(const struct verdicts *verdicts, struct output *output)
{
    struct json_object *document = json_document_new();
    json_add_bool(document, "passed", verdicts->failures == 0);
    struct json_object *checks = json_add_array(document, "checks");
    VEC_FOR (verdict, &verdicts->list)
        add_verdict(json_add_object(checks, NULL), verdict);
    json_document_write(document, output);
}

/** U+FFFE and U+FFFF are sound UTF-8, but XML 1.0 forbids them. */
static bool is_xml_noncharacter(const char *text)
{
    return strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0;
}

/** For an attribute's value, or an element's text. */
static void write_xml_text(struct output *output, const char *text)
{
    while (*text) {
        size_t length = is_xml_noncharacter(text) ? 0 : text_printable_length(text);
        if (length == 0)
            output_printf(output, "\\x%02x", (uint8_t)*text);
        else if (strchr("<>&\"'", *text))
            output_printf(output, "&#%d;", *text);
        else
            output_bytes(output, text, length);
        text += length ? length : 1;
    }
}

static void write_test_case(const struct verdict *verdict, struct output *output)
{
    output_string(output, "    <testcase classname=\"etmscope.check\" name=\"");
    write_title(verdict, write_xml_text, output);
    output_string(output, "\">\n      ");
    if (verdict->has_passed) {
        output_string(output, "<system-out>");
    } else {
        // Some servers show the attribute, and others the text.
        output_string(output, "<failure message=\"");
        write_xml_text(output, verdict->message);
        output_string(output, "\">");
    }
    write_xml_text(output, verdict->message);
    output_string(output, verdict->has_passed ? "</system-out>" : "</failure>");
    output_string(output, "\n    </testcase>\n");
}

void verdicts_write_junit(const struct verdicts *verdicts, const char *suite, struct output *output)
{
    output_string(output, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
                          "  <testsuite name=\"");
    write_xml_text(output, suite);
    output_printf(output, "\" tests=\"%zu\" failures=\"%zu\" errors=\"0\">\n", verdicts->list.count,
                  verdicts->failures);
    VEC_FOR (verdict, &verdicts->list)
        write_test_case(verdict, output);
    output_string(output, "  </testsuite>\n</testsuites>\n");
}
