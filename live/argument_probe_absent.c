#include "live/argument_probe.h"

struct error *argument_probe_new(const struct argument_probe_options *options,
                                 struct argument_probe **out)
{
    (void)options;
    (void)out;
    return error_new(ERROR_UNSUPPORTED,
                     "this build has no BPF program; build with clang and libbpf installed");
}

void argument_probe_free(struct argument_probe *probe)
{
    (void)probe;
}

struct error *argument_probe_add_details(struct argument_probe *probe, struct call *call,
                                         uint64_t time)
{
    (void)probe;
    (void)call;
    (void)time;
    return NULL;
}

void argument_probe_skip_to(struct argument_probe *probe, uint64_t time)
{
    (void)probe;
    (void)time;
}

uint64_t argument_probe_lost_count(const struct argument_probe *probe)
{
    (void)probe;
    return 0;
}
