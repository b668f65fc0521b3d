#include "analysis/advice/remedies.h"

#include <stdio.h>

static const struct trace_settings *settings_of(const struct capture *capture)
{
    static const struct trace_settings none = {0};
    return capture->units.units.count ? &capture->units.units.items[0].settings : &none;
}

static bool traces_kernel_and_user(const struct capture *capture)
{
    const struct perf_attr *attr = capture->trace_attr;
    return attr && !perf_attr_has(attr, ATTR_EXCLUDE_KERNEL) &&
           !perf_attr_has(attr, ATTR_EXCLUDE_USER);
}

static const char *remedy_for_overflow(const struct capture *capture, char text[REMEDY_SIZE])
{
    static const struct {
        const char *filter;
        const char *no_kernel;
        const char *no_cycles;
        const char *no_broadcast;
    } ways[] = {
        [RECORDER_PERF] = {"--filter", ", user space only (cs_etm//u)", ", no cycacc",
                           ", no branch_broadcast"},
        [RECORDER_SIMPLEPERF] = {"--addr-filter", ", user space only (cs-etm:u)",
                                 ", no --record-cycles", ""},
        [RECORDER_SNAPSHOT] = {"range", "", ", no cycle counts", ", no branch broadcast"},
        [RECORDER_BARE] = {"range", "", ", no cycle counts", ", no branch broadcast"},
    };
    enum recorder_kind by = capture->recorder;
    const struct trace_settings *settings = settings_of(capture);
    const char *command = capture->facts.command_line;
    snprintf(text, REMEDY_SIZE, "Trace less: %s address %s%s%s%s%s",
             command && strstr(command, ways[by].filter) ? "a narrower" : "an", ways[by].filter,
             traces_kernel_and_user(capture) ? ways[by].no_kernel : "",
             settings_have_cycle_counts(settings) ? ways[by].no_cycles : "",
             settings_have(settings, TRCCONFIGR_BRANCH_BROADCAST, 0) ? ways[by].no_broadcast : "",
             capture->machine->is_flat ? ". Or let the trace unit stall the core" : "");
    return text;
}

static const char *larger_buffer(const struct capture *capture)
{
    if (capture->recorder == RECORDER_PERF)
        return "a larger AUX buffer (`perf record -m,64M`)";
    return capture->recorder == RECORDER_SIMPLEPERF
               ? "a larger AUX buffer (`simpleperf record --aux-buffer-size`)"
               : "a larger trace buffer";
}

static bool lacks_announced_trace(const struct capture *capture)
{
    VEC_FOR (piece, &capture->rings.pieces) {
        if (piece->is_unsaved)
            return true;
    }
    return false;
}

static const char *remedy_for_lost_data(const struct capture *capture, char text[REMEDY_SIZE])
{
    if (capture->machine->is_flat)
        return "Check that the buffer was saved whole, and that the probe kept up with the port";
    if (capture->file && capture->file->is_cut_off)
        return "Copy the whole file, if there is one";
    if (capture->recorder == RECORDER_SIMPLEPERF && lacks_announced_trace(capture))
        return "simpleperf drops trace when its own buffer is full: record with a larger "
               "--user-buffer-size";
    snprintf(text, REMEDY_SIZE, "Record with %s, or for less time", larger_buffer(capture));
    return text;
}

static const char *remedy_for_damage(const struct capture *capture, char text[REMEDY_SIZE])
{
    static const char *const checks[] = {
        [RECORDER_PERF] = "how the file was copied, or record again",
        [RECORDER_SIMPLEPERF] = "how the file was copied, or record again",
        [RECORDER_SNAPSHOT] =
            "the buffer's format and the trace unit's registers in the .ini files",
        [RECORDER_BARE] = "the registers that --reg gives, and that the buffer is unwrapped",
    };
    snprintf(text, REMEDY_SIZE,
             "Decoding went on as soon as it could; what came just before each gap may be wrong. "
             "Check %s",
             checks[capture->recorder]);
    return text;
}

static const char *remedy_for_unknown_ids(const struct capture *capture)
{
    if (capture->machine->is_flat)
        return "List that source among the snapshot's devices, and check each unit's trace ID and "
               "the buffer's format";
    return capture->recorder == RECORDER_SIMPLEPERF
               ? "Record with a newer simpleperf (trace IDs are dynamic from Linux 6.3), and with "
                 "no other CoreSight session running"
               : "Record with a perf as new as the kernel (trace IDs are dynamic from Linux 6.3), "
                 "and with no other CoreSight session running";
}

const char *remedy_for_gaps(const struct capture *capture, enum gap_reason reason,
                            char text[REMEDY_SIZE])
{
    switch (reason) {
    case GAP_OVERFLOW:
        return remedy_for_overflow(capture, text);
    case GAP_LOST_DATA:
        return remedy_for_lost_data(capture, text);
    case GAP_BAD_PACKET:
        return remedy_for_damage(capture, text);
    case GAP_UNSYNCED:
        snprintf(text, REMEDY_SIZE, "Its start was overwritten; record with %s",
                 larger_buffer(capture));
        return text;
    case GAP_UNKNOWN_ID:
        return remedy_for_unknown_ids(capture);
    case GAP_UNKNOWN_PATH:
        return "Decoding went on at the next address. These mostly follow from other gaps, and go "
               "when those are mended. --engine opencsd also makes one at a branch that is newer "
               "than OpenCSD";
    default:
        return NULL;
    }
}

const char *remedy_for_time(const struct capture *capture, const struct clock *clock)
{
    bool has_timestamps = settings_have_timestamps(settings_of(capture));
    if (clock->is_ignored)
        return "Leave Z out of --itrace";
    if (capture->recorder == RECORDER_SIMPLEPERF)
        return has_timestamps ? "simpleperf does not record how timestamps convert to time"
                              : "`simpleperf record --record-timestamp` at least orders the CPUs";
    if (!has_timestamps)
        return capture->is_timed ? "Record with `-e cs_etm/timestamp/`"
                                 : "Record with `perf record -T -e cs_etm/timestamp/`";
    if (!capture->is_timed)
        return "Record with `perf record -T`";
    if (!capture->units.units.items[0].virtual_counter)
        return "Exact time needs a CPU with FEAT_TRF (Armv8.4), and Linux and perf 6.3 or later";
    return capture->time_conv.is_known
               ? "Check that the board's firmware gives the trace units a running counter"
               : "perf writes that record if the kernel lets user space read its clock";
}

const char *remedy_for_unknown_threads(const struct capture *capture)
{
    const struct trace_settings *settings = settings_of(capture);
    if (settings_have_context_id(settings) || settings_have_thread_in_vmid(settings) ||
        capture->recorder == RECORDER_SIMPLEPERF)
        return "Record outside any container, on a kernel with CONFIG_PID_IN_CONTEXTIDR";
    return capture->rings.is_per_thread
               ? "Record with `-e cs_etm/contextid/`, outside any container"
               : "Record with `-e cs_etm/contextid/` or --per-thread, outside any container";
}

const char *remedy_for_no_times(const struct capture *capture)
{
    return capture->recorder == RECORDER_PERF ? "record with `perf record -T`"
                                              : "only what perf or simpleperf records has them";
}

const char *remedy_for_no_cycles(const struct capture *capture)
{
    if (settings_have_cycle_counts(settings_of(capture)))
        return "they were on, but the trace holds none";
    if (capture->recorder == RECORDER_PERF)
        return "record with `-e cs_etm/cycacc/`";
    return capture->recorder == RECORDER_SIMPLEPERF
               ? "record with --record-cycles"
               : "turn them on in the trace unit, and give its TRCCONFIGR or ETMCR as it was";
}
