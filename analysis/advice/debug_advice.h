// Tells the user which binaries lack symbols or line numbers, and where their debug files go.
// The notes hold names from the capture, unescaped.
#pragma once

#include "machine/image.h"

/** Whether @image is a file at hand that has no full symbol table, of its own or elsewhere. */
bool image_is_stripped(struct image *image);

/** One note, if @image is stripped. */
void advise_on_symbols(struct image *image, note_list *notes);

/** One note, if @image is a file at hand that has no DWARF. */
void advise_on_lines(struct image *image, note_list *notes);
