// Says why one file's code could not be followed, what that cost, and how to mend it.
#pragma once

#include "timeline/capture.h"
#include "timeline/tally.h"

/** Adds one note on @loss, which is one of @tally's. */
void diagnose_code_loss(const struct capture *capture, const struct tally *tally,
                        const struct code_loss *loss, note_list *notes);

enum {
    CODE_COST_SIZE = 64
};

/** Writes "12 branches not followed", or what else is known, and returns @text. */
const char *code_loss_cost(const struct code_loss *loss, char text[CODE_COST_SIZE]);
