// Says in words what was lost and how to mend it, and why a capture gave nothing.
// The notes hold names from the capture, unescaped.
#pragma once

#include "timeline/clock.h"
#include "timeline/tally.h"

/** A few words on what happened. */
const char *gap_reason_meaning(enum gap_reason reason);

/** One note for each file or kind of loss, with its cause and remedy. */
void diagnose_losses(const struct capture *capture, const struct tally *tally, note_list *notes);

/** One note on why no instruction was decoded. */
void diagnose_emptiness(const struct capture *capture, const struct tally *tally, note_list *notes);

/** One note that counts the gaps by reason, if there are any. */
void diagnose_gap_total(const struct tally *tally, note_list *notes);

/** Notes on what the order of samples does not show. */
void diagnose_order(const struct capture *capture, const struct clock *clock,
                    const struct tally *tally, note_list *notes);

/** One note on how to get better times, unless they are exact. */
void diagnose_time(const struct capture *capture, const struct clock *clock, note_list *notes);

/** The same note, for a capture whose code is ambiguous for want of exact time. */
void diagnose_ambiguity(const struct capture *capture, const struct clock *clock,
                        const struct tally *tally, note_list *notes);

/** The notes on emptiness, losses and time, for a page that has listed the losses itself. */
void diagnose_all(const struct capture *capture, const struct clock *clock,
                  const struct tally *tally, note_list *notes);
