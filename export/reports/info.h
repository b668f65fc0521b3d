// A capture's checkup, for people or for programs.
#pragma once

#include "analysis/advice/checkup.h"
#include "export/json.h"
#include "export/style.h"

void info_write_text(const struct checkup *checkup, const struct style *style,
                     struct output *output);
void info_write_json(const struct checkup *checkup, struct output *output);

/** Parts that the reports have too: the gaps by reason, and the files behind them. */
void info_write_losses(const struct capture *capture, const struct tally *tally,
                       const struct style *style, struct output *output);
void info_add_gaps(struct json_object *document, const struct tally *tally);

/** Parts that the description of a counts file has too. */
void info_write_advice(const note_list *advice, const struct style *style, struct output *output);
void info_add_missing_and_advice(struct json_object *document, const struct capture *capture,
                                 const struct tally *tally, const note_list *advice);
