// Turns the sampler's samples, recorded or made from trace, into SAMPLE records for `inject`.
#pragma once

#include "analysis/stacks/stacks.h"
#include "base/packer.h"
#include "export/inject/inject_events.h"
#include "timeline/sample.h"

/** Set the first four members, and zero the rest, which is working space. */
struct sample_injector {
    const struct inject_events *events;
    const struct cgroups *cgroups;
    struct perf_writer *writer;
    uint32_t stack_depth;
    struct packer body;
    struct packer chain;
    struct packer branches;
    struct packer regs_user;
    struct packer regs_intr;
};

/** @sample must not be a gap. @stack, which may be NULL, gives its call chain. */
MUST_CHECK struct error *sample_injector_write(struct sample_injector *injector,
                                               const struct sample *sample,
                                               const struct thread_stack *stack);

void sample_injector_free(struct sample_injector *injector);
