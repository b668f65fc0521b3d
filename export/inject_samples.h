// Turns the sampler's samples, recorded or made from trace, into SAMPLE records for `inject`.
#pragma once

#include "base/packer.h"
#include "export/inject_events.h"
#include "timeline/sample.h"

/** Set the first two members, and zero the rest, which is working space. */
struct sample_injector {
    const struct inject_events *events;
    const struct cgroups *cgroups;
    struct perf_writer *writer;
    struct packer body;
    struct packer branches;
    struct packer regs_user;
    struct packer regs_intr;
};

/** @sample must not be a gap. */
MUST_CHECK struct error *sample_injector_write(struct sample_injector *injector,
                                               const struct sample *sample);

void sample_injector_free(struct sample_injector *injector);
