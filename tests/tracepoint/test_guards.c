// What libtraceevent can print safely is printed, and anything else is listed by field.
#include "tests/support/testing.h"
#include "tracepoint/formats.h"
#include "tracepoint/tracing_data.h"

#define BY_FIELD "two=2 zero=0 all=4294967295 bytes=ARRAY[01, 02, 03, 04]"

static const char fields[] = "name: event\nID: 7\nformat:\n"
                             "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\n\n"
                             "\tfield:u8 two;\toffset:2;\tsize:1;\n"
                             "\tfield:u8 zero;\toffset:3;\tsize:1;\n"
                             "\tfield:u32 all;\toffset:4;\tsize:4;\n"
                             "\tfield:u8 bytes[4];\toffset:8;\tsize:4;\n\n";
static const uint8_t payload[] = {7, 0, 2, 0, 0xff, 0xff, 0xff, 0xff, 1, 2, 3, 4};

static void check(const char *print_format, const char *expected)
{
    char *text = format_text("%sprint fmt: %s\n", fields, print_format);
    struct format_text format = {"system", cursor_over(text, strlen(text))};
    struct packer data = {0};
    tracing_data_pack(
        &(struct tracing_data){.long_size = 8, .formats = {.items = &format, .count = 1}}, &data);
    AUTO(tracepoint_formats_free) struct tracepoint_formats *formats = NULL;
    bool is_whole;
    assert_no_error(tracepoint_formats_parse(cursor_over(data.bytes.items, data.bytes.count),
                                             &formats, &is_whole));
    assert_string_equal(tracepoint_formats_print(formats, 7, cursor_over(payload, sizeof(payload))),
                        expected);
    packer_free(&data);
    free(text);
}

static void sound_formats_are_printed(void **state)
{
    (void)state;
    check("\"%d %d\", REC->two / 2, REC->bytes[REC->two]", "1 3");
    check("\"%*d\", (int)(REC->two * 2), 5", "   5");
    check("\"%s\", __print_hex(REC->bytes, (REC->zero ? 1 : REC->two))", "01 02");
}

static void harmful_ones_are_listed_by_field(void **state)
{
    (void)state;
    check("\"%d\", REC->two / REC->zero", BY_FIELD);
    check("\"%d\", 1 / 2 * 0", BY_FIELD);
    check("\"%d\", REC->bytes[REC->all]", BY_FIELD);
    check("\"%d\", REC->two ? 0 : REC->bytes[1]", BY_FIELD);
    check("\"%*s\", REC->all, \"a\"", BY_FIELD);
    check("\"%999999999d\", 1", BY_FIELD);
    check("\"%s\", __print_hex(REC->bytes, REC->all)", BY_FIELD);
    check("\"%s\", __print_array(REC->bytes, REC->two, 8)", BY_FIELD);
    check("\"%s\", __print_flags(REC->absent, \"|\", { 1, \"A\" })", BY_FIELD);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_formats_are_printed),
        cmocka_unit_test(harmful_ones_are_listed_by_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
