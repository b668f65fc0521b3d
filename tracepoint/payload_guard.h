// Keeps from libtraceevent the payloads that could crash its printer, which trusts every offset,
// length, index and width. For formats that have passed format_guard.h.
#pragma once

#include "base/cursor.h"

struct tep_event;

/** Whether each field of @format lies within @payload. */
bool payload_holds_fields(const struct tep_event *format, struct cursor payload);

/** Whether the print format stays within @payload, which holds the fields. */
bool payload_suits_print_format(struct tep_event *format, struct cursor payload);
