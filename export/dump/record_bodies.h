// What `dump --records` says of the body of a record that can be read without the rest of the file.
#pragma once

#include "export/dump/field_line.h"

/** Writes the fields of a record of @type. @body has an overrun afterwards if it was too short. */
void record_body_text(struct field_line *line, uint32_t type, uint16_t misc, struct cursor *body);
