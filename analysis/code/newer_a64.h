// The A64 hints and branches that came after Armv8.0: pointer authentication, branch target
// identification and a few more. Encodings are from the Arm Architecture Reference Manual.
#pragma once

#include "base/common.h"

/** Writes the text of @word, without a direct branch's target. False if it is none of these. */
bool newer_a64_name(uint32_t word, char *text, size_t size);

/** Whether capstone's @text for @word is its reading of a newer instruction as an older one. */
bool newer_a64_is_misread(uint32_t word, const char *text);
