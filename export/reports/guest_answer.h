// The answer of `guest`, and a vCPU thread's time in its guest, as text and as JSON.
#pragma once

#include "analysis/guests/guest_search.h"
#include "analysis/guests/vcpus.h"
#include "export/style.h"

struct guest_answer {
    const struct guest_search *search;
    const struct vcpus *vcpus;
    const char *leader_comm; // of the process that was found, or NULL
    bool has_times;
};

/** Writes nothing if the search found none. */
MUST_CHECK struct error *guest_answer_write_text(const struct guest_answer *answer,
                                                 const struct style *style, struct output *output);

/** With none, "vcpu" and "tgid" are null and the lists are empty. */
MUST_CHECK struct error *guest_answer_write_json(const struct guest_answer *answer,
                                                 struct output *output);

/** As in "3 exits, 1.250 ms in the guest". */
void vcpu_write_text(const struct vcpu *vcpu, struct output *output);
