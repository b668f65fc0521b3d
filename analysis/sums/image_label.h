// An image's identity as text that holds on any machine: KIND:BUILD-ID:NAME, as in
// "file:4f2a...:/usr/bin/app". It leaves out the instance, which is an address or a PID.
#pragma once

#include "machine/finder.h"

/** The caller frees it. NULL if there is no memory. */
char *image_label_format(const struct image_identity *identity);

/** False if @label is not one. The name is borrowed from it. */
bool image_label_parse(const char *label, struct image_identity *identity);
