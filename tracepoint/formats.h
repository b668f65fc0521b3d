// Tracepoint formats, from a capture's TRACING_DATA, and payloads printed by them (libtraceevent).
// For one thread at a time.
#pragma once

#include "base/cursor.h"
#include "base/error.h"

/** What is written to trace_marker arrives as this event, which cannot be switched on or off. */
#define MARKER_EVENT "ftrace:print"

struct tracepoint_formats;

/** Keeps the formats that come before any damage in @tracing_data, and sets @is_whole. */
MUST_CHECK struct error *tracepoint_formats_parse(struct cursor tracing_data,
                                                  struct tracepoint_formats **out, bool *is_whole);

void tracepoint_formats_free(struct tracepoint_formats *formats);
DEFINE_AUTO(tracepoint_formats_free, tracepoint_formats)

/** Writes "system:name" for the format @id. False if there is none. @formats may be NULL. */
bool tracepoint_formats_name(struct tracepoint_formats *formats, uint64_t id, char *name,
                             size_t size);

/**
 * The payload of a sample of format @id as text, valid until the next call. One that has no format
 * or does not fit it says so, and is never read past its end. @formats may be NULL.
 */
const char *tracepoint_formats_print(struct tracepoint_formats *formats, uint64_t id,
                                     struct cursor payload);

/** The name of the kernel function that holds @address, and its @start; or NULL. */
typedef const char *function_namer_fn(void *context, uint64_t address, uint64_t *start);

/** Printing asks @namer, but only about the addresses that a format shows as functions. */
MUST_CHECK struct error *tracepoint_formats_set_namer(struct tracepoint_formats *formats,
                                                      function_namer_fn *namer, void *context);

/** For code that reads fields. Both take a NULL @formats, and then give NULL. */
struct tep_handle *tracepoint_formats_handle(struct tracepoint_formats *formats);
struct tep_event *tracepoint_formats_find(struct tracepoint_formats *formats, uint64_t id);
