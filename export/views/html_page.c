#include "export/views/html_page.h"

#include "analysis/advice/diagnosis.h"
#include "analysis/measurement.h"
#include "base/text.h"

#define ELLIPSIS "\xe2\x80\xa6"

/** How many bytes the character at @text takes in the file. Sets @length to its own. */
static size_t size_in_file(const char *text, size_t *length)
{
    size_t printable = text_printable_length(text);
    *length = printable ? printable : 1;
    if (!printable)
        return strlen("\\\\xff");
    if (*text == '<')
        return strlen("\\u003c");
    return *text == '"' || *text == '\\' ? 2 : printable;
}

void page_add_text(struct json_object *parent, const char *key, const char *text, size_t limit)
{
    size_t kept = 0;
    for (size_t size = strlen(ELLIPSIS), length; text && text[kept]; kept += length) {
        size += size_in_file(text + kept, &length);
        if (size > min_u64(limit, PAGE_LONG_TEXT)) {
            char cut[PAGE_LONG_TEXT + 1];
            memcpy(mempcpy(cut, text, kept), ELLIPSIS, sizeof(ELLIPSIS));
            json_add_text(parent, key, cut);
            return;
        }
    }
    json_add_text(parent, key, text);
}

static struct error *number_object(struct html_page *page, const struct image *image,
                                   const char *path, size_t *number)
{
    *number = table_get_number(&page->object_numbers, (uintptr_t)path, 0);
    if (*number)
        return NULL;
    *number = page->object_numbers.count + 1;
    TRY_ALLOC(table_put_number(&page->object_numbers, (uintptr_t)path, 0, *number));
    struct json_object *entry = json_add_array(page->objects, NULL);
    page_add_text(entry, NULL, image ? image->short_name : UNKNOWN_NAME, PAGE_SHORT_TEXT);
    json_add_bool(entry, NULL, image && image_is_in_kernel(image));
    return NULL;
}

struct error *page_number_name(struct html_page *page, const char *name, const struct image *image,
                               size_t *number)
{
    // By their texts, as a report groups them.
    const char *path = names_intern(&page->texts, image ? image->identity.name : UNKNOWN_NAME);
    TRY_ALLOC(path && (name = names_intern(&page->texts, name)));
    *number = table_get_number(&page->name_numbers, (uintptr_t)name, (uintptr_t)path);
    if (*number || page->name_numbers.count == PAGE_NAMES)
        return NULL;
    size_t object = 0;
    TRY(number_object(page, image, path, &object));
    *number = page->name_numbers.count + 1;
    TRY_ALLOC(table_put_number(&page->name_numbers, (uintptr_t)name, (uintptr_t)path, *number));
    struct json_object *entry = json_add_array(page->names, NULL);
    page_add_text(entry, NULL, name, PAGE_NAME_TEXT);
    json_add_count(entry, NULL, object - 1);
    return NULL;
}

static void add_losses(struct json_object *gaps, const struct tally *tally)
{
    for (enum gap_reason reason = GAP_NONE; reason < GAP_REASON_COUNT; reason++) {
        const struct loss_count *loss = &tally->by_reason[reason];
        if (!loss->gaps && !loss->bytes && !loss->branches)
            continue;
        struct json_object *entry = json_add_object(gaps, NULL);
        json_add_text(entry, "reason", gap_reason_name(reason));
        json_add_text(entry, "meaning", gap_reason_meaning(reason));
        json_add_count(entry, "count", loss->gaps);
        json_add_count(entry, "bytes", loss->bytes);
    }
}

void page_add_summary(struct html_page *page)
{
    const struct checkup *checkup = &page->report->checkup;
    const struct capture *capture = checkup->capture;
    struct json_object *summary = json_add_object(page->data, "summary");
    page_add_text(summary, "capture", capture->name, PAGE_NAME_TEXT);
    json_add_text(summary, "time", time_kind_name(checkup->clock->kind));
    json_add_bool(summary, "isFiltered", !filter_is_empty(page->report->filter));
    json_add_count(summary, "decoded", checkup->tally->instructions);
    json_add_count(summary, "traceBytes", capture->trace_bytes);
    add_losses(json_add_array(summary, "gaps"), checkup->tally);
    struct losses losses = losses_of(capture, checkup->tally);
    char phrase[LOSSES_TEXT_SIZE];
    json_add_text(summary, "losses", losses_describe(&losses, phrase) ? phrase : NULL);

    const char *const texts[] = {capture->facts.command_line, capture->facts.hostname,
                                 capture->facts.arch, capture->facts.os_release};
    struct json_object *facts = json_add_array(summary, "facts");
    for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
        page_add_text(facts, NULL, texts[i], PAGE_NAME_TEXT);
    struct json_object *advice = json_add_array(summary, "advice");
    VEC_FOR (note, &checkup->advice)
        page_add_text(advice, NULL, *note, PAGE_LONG_TEXT);
    VEC_FOR (note, &page->report->hot.notes)
        page_add_text(advice, NULL, *note, PAGE_LONG_TEXT);
}

static void add_spans(const struct html_page *page, struct json_object *array,
                      const cpu_span_list *list)
{
    uint64_t origin = page->report->spans.start;
    VEC_FOR (span, list) {
        struct json_object *entry = json_add_array(array, NULL);
        json_add_count(entry, NULL, span->start - origin);
        json_add_count(entry, NULL, span->end - origin);
        json_add_count(entry, NULL, span->count);
        json_add_count(entry, NULL, span->own);
        json_add_id(entry, NULL,
                    (int64_t)table_get_number(&page->thread_numbers, span->thread, 0) - 1);
    }
}

void page_add_timeline(struct html_page *page)
{
    const struct cpu_spans *spans = &page->report->spans;
    struct json_object *timeline = json_add_object(page->data, "timeline");
    json_add_count(timeline, "length", spans->end - spans->start);
    json_add_count(timeline, "leftOut", spans->left_out);
    struct json_object *lanes = json_add_array(timeline, "lanes");
    VEC_FOR (lane, &spans->lanes) {
        struct json_object *entry = json_add_object(lanes, NULL);
        json_add_id(entry, "cpu", lane->cpu);
        add_spans(page, json_add_array(entry, "spans"), &lane->spans);
        add_spans(page, json_add_array(entry, "gaps"), &lane->gaps);
    }
}
