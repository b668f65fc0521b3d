// A small Linux machine that replays logged threads while `perf record` traces them. It invents the
// time, the thread IDs, the scheduling and the interrupts, and the same log always gives the same
// capture. Memory does not grow with the number of runs.
#pragma once

#include "test-data/generator/simulator/qemu_log.h"

enum {
    BOARD_MAX_CPUS = 8,
    BOARD_MAX_RUNS = 500000, // keeps thread IDs below Linux's limit
};

struct workload {
    const struct program *program;
    const struct qemu_log *log;
    unsigned cpu_count;
    unsigned run_count; // each run is a new process, started when the last has ended
};

/** Writes the perf.data file @path. */
MUST_CHECK struct error *board_record(const struct workload *workload, const char *path);

/** The ID that the log's @thread gets in @run. That of thread 0 is also the process's ID. */
int32_t workload_tid(const struct workload *workload, unsigned run, size_t thread);

/** The name that a run's threads start with. */
const char *workload_comm(const struct workload *workload);
