// What the writers of the page's data share: its bounds, its tables of names, and its parts.
// docs/views.md states these bounds.
#pragma once

#include "export/json.h"
#include "export/views/html.h"

enum {
    PAGE_THREADS = 256,
    PAGE_FRAMES_OF_ALL = 10000, // in the flame graph of all threads
    PAGE_FRAMES_OF_EACH = 100,  // in each thread's, beside its share of:
    PAGE_FRAMES_TO_SHARE = 40000,
    PAGE_NAMES = 10000,
    PAGE_FUNCTIONS = 500,
    PAGE_CODE_ROWS = 20000,
    PAGE_CODE_ROWS_OF_EACH = 2000,

    // Bytes that a text may take in the file.
    PAGE_SHORT_TEXT = 160,
    PAGE_NAME_TEXT = 400,
    PAGE_LONG_TEXT = 2000,
};

/** The page before its data and after it. The build makes both from export/views/page/. */
extern const unsigned char html_page_head[];
extern const unsigned char html_page_tail[];

struct html_page {
    const struct html_report *report;
    struct json_object *data;
    struct json_object *names;
    struct json_object *objects;

    struct names texts;
    struct table name_numbers; // each of these three holds an index + 1
    struct table object_numbers;
    struct table thread_numbers; // by table_key_pair() of pid and tid
};

/** As json_add_text(), but a text that would take more than @limit bytes ends in an ellipsis. */
void page_add_text(struct json_object *parent, const char *key, const char *text, size_t limit);

/** Sets @number to 1 + a function's index among the names, or to 0 if there is no room for it. */
MUST_CHECK struct error *page_number_name(struct html_page *page, const char *name,
                                          const struct image *image, size_t *number);

// In this order: the functions have first claim on the names, and the timeline refers to threads.
void page_add_summary(struct html_page *page);
MUST_CHECK struct error *page_add_functions(struct html_page *page);
MUST_CHECK struct error *page_add_threads(struct html_page *page);
void page_add_timeline(struct html_page *page);
