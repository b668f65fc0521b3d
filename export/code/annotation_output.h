// Annotated code, as text for people and as JSON.
#pragma once

#include "analysis/code/annotation.h"
#include "export/style.h"

void annotation_write_text(const struct annotation *annotation, const struct style *style,
                           struct output *output);

void annotations_write_json(const struct annotation *annotations, size_t count,
                            const struct capture *capture, const struct tally *tally,
                            struct output *output);
