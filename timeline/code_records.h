// What a capture says about code besides its maps: simpleperf's lists of symbols, and the dumps
// that JITs announce. For the first pass.
#pragma once

#include "timeline/capture.h"
#include "timeline/history.h"

/** Takes the body of simpleperf's kallsyms record. */
MUST_CHECK struct error *code_records_take_kallsyms(struct capture *capture, struct cursor body,
                                                    bool *is_malformed);

/** Call it after the last record, and before the history is replayed. */
MUST_CHECK struct error *code_records_finish(struct capture *capture, struct history *history);
