// Each thread's or CPU's last branches and final stack, for people.
#pragma once

#include "analysis/stacks/endings.h"
#include "export/style.h"

void endings_write(const struct endings *endings, bool has_times, const struct style *style,
                   struct output *output);
