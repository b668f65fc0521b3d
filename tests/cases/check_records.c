// Lists a case's records through the perf.data reader, which needs none of the trace's metadata.
#include "auxtrace/perf_file.h"
#include "tests/cases/checks.h"
#include "tests/support/testing.h"

static void add_name(struct packer *names, const char *name)
{
    pack_u8(names, ' ');
    pack_bytes(names, name, strlen(name));
}

static struct error *list_record(void *names, const struct perf_record *record)
{
    const char *name = record_type_name(record->type);
    add_name(names, name ? name : "?");
    return NULL;
}

static void check_listing(const struct trace_case *built, const struct statement *records)
{
    struct packer expected = {0};
    for (const struct word *word = records->words; word; word = word->next)
        add_name(&expected, word->text);

    struct packer actual = {0};
    note_list notes = {0};
    struct perf_file *file = NULL;
    assert_no_error(perf_file_open(built->capture_path, built->symfs_path, &notes, &file));
    assert_no_error(perf_file_walk(file, list_record, &actual));
    assert_int_equal(notes.count, 0);
    perf_file_free(file);

    pack_u8(&expected, 0);
    pack_u8(&actual, 0);
    assert_false(expected.failed || actual.failed);
    assert_string_equal((char *)actual.bytes.items, (char *)expected.bytes.items);
    packer_free(&expected);
    packer_free(&actual);
}

bool check_records(struct trace_case *built)
{
    for (struct statement *records = NULL; case_next(&built->text, "records", &records);)
        check_listing(built, records);
    return case_has(&built->text, "records");
}
