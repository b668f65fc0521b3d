// The numbers of the perf.data format. They are spelled out here, not taken from
// <linux/perf_event.h>, because files are often newer than the build machine's headers.
#pragma once

#include "base/common.h"

#define PERF_MAGIC "PERFILE2"
#define PERF_MAGIC_BIG_ENDIAN "2ELIFREP"

enum perf_layout {
    PERF_PIPE_HEADER_SIZE = 16,
    PERF_OLD_HEADER_SIZE = 72, // has no feature bitmap
    PERF_FILE_HEADER_SIZE = 104,
    PERF_RECORD_HEADER_SIZE = 8,
    PERF_FIRST_ATTR_SIZE = 64,
    PERF_FEATURE_BITS = 256,
};

#define PERF_RECORD_TYPES(X)                                                                       \
    X(MMAP, 1)                                                                                     \
    X(LOST, 2)                                                                                     \
    X(COMM, 3)                                                                                     \
    X(EXIT, 4)                                                                                     \
    X(THROTTLE, 5)                                                                                 \
    X(UNTHROTTLE, 6)                                                                               \
    X(FORK, 7)                                                                                     \
    X(READ, 8)                                                                                     \
    X(SAMPLE, 9)                                                                                   \
    X(MMAP2, 10)                                                                                   \
    X(AUX, 11)                                                                                     \
    X(ITRACE_START, 12)                                                                            \
    X(LOST_SAMPLES, 13)                                                                            \
    X(SWITCH, 14)                                                                                  \
    X(SWITCH_CPU_WIDE, 15)                                                                         \
    X(NAMESPACES, 16)                                                                              \
    X(KSYMBOL, 17)                                                                                 \
    X(BPF_EVENT, 18)                                                                               \
    X(CGROUP, 19)                                                                                  \
    X(TEXT_POKE, 20)                                                                               \
    X(AUX_OUTPUT_HW_ID, 21)                                                                        \
    X(CALLCHAIN_DEFERRED, 22)                                                                      \
    X(ATTR, 64)                                                                                    \
    X(EVENT_TYPE, 65)                                                                              \
    X(TRACING_DATA, 66)                                                                            \
    X(BUILD_ID, 67)                                                                                \
    X(FINISHED_ROUND, 68)                                                                          \
    X(ID_INDEX, 69)                                                                                \
    X(AUXTRACE_INFO, 70)                                                                           \
    X(AUXTRACE, 71)                                                                                \
    X(AUXTRACE_ERROR, 72)                                                                          \
    X(THREAD_MAP, 73)                                                                              \
    X(CPU_MAP, 74)                                                                                 \
    X(STAT_CONFIG, 75)                                                                             \
    X(STAT, 76)                                                                                    \
    X(STAT_ROUND, 77)                                                                              \
    X(EVENT_UPDATE, 78)                                                                            \
    X(TIME_CONV, 79)                                                                               \
    X(FEATURE, 80)                                                                                 \
    X(COMPRESSED, 81)                                                                              \
    X(FINISHED_INIT, 82)                                                                           \
    X(COMPRESSED2, 83)                                                                             \
    X(BPF_METADATA, 84)                                                                            \
    X(SCHEDSTAT_CPU, 85)                                                                           \
    X(SCHEDSTAT_DOMAIN, 86)

enum record_type {
#define RECORD_TYPE_CONSTANT(name, number) RECORD_##name = (number),
    PERF_RECORD_TYPES(RECORD_TYPE_CONSTANT)
#undef RECORD_TYPE_CONSTANT
    RECORD_TYPE_LIMIT,
    RECORD_FIRST_USER_TYPE = RECORD_ATTR, // from here on perf wrote them, and they have no trailer
};

/** simpleperf's own. Their `misc` is the upper half of a 32-bit size. */
#define SIMPLEPERF_RECORD_TYPES(X)                                                                 \
    X(SIMPLEPERF_KALLSYMS, 32769)                                                                  \
    X(SIMPLEPERF_DSO, 32770)                                                                       \
    X(SIMPLEPERF_SYMBOL, 32771)                                                                    \
    X(SIMPLEPERF_SPLIT, 32772)                                                                     \
    X(SIMPLEPERF_SPLIT_END, 32773)                                                                 \
    X(SIMPLEPERF_EVENT_ID, 32774)                                                                  \
    X(SIMPLEPERF_CALLCHAIN, 32775)                                                                 \
    X(SIMPLEPERF_UNWINDING_RESULT, 32776)                                                          \
    X(SIMPLEPERF_TRACING_DATA, 32777)                                                              \
    X(SIMPLEPERF_DEBUG, 32778)

enum simpleperf_record_type {
#define RECORD_TYPE_CONSTANT(name, number) RECORD_##name = (number),
    SIMPLEPERF_RECORD_TYPES(RECORD_TYPE_CONSTANT)
#undef RECORD_TYPE_CONSTANT
};

static inline bool record_type_is_simpleperfs(uint32_t type)
{
    return type >= RECORD_SIMPLEPERF_KALLSYMS && type <= RECORD_SIMPLEPERF_DEBUG;
}

enum record_misc {
    MISC_MODE_MASK = 7,
    MISC_MODE_KERNEL = 1,
    MISC_MODE_USER = 2,
    MISC_MODE_HYPERVISOR = 3,
    MISC_MODE_GUEST_KERNEL = 4,
    MISC_MODE_GUEST_USER = 5,
    MISC_MMAP_DATA = 0x2000,
    MISC_COMM_EXEC = 0x2000,
    MISC_FORK_MADE_UP = 0x2000, // by perf, for a task that was already running
    MISC_SWITCH_OUT = 0x2000,
    MISC_SWITCH_PREEMPT = 0x4000,
    MISC_MMAP_BUILD_ID = 0x4000,
    MISC_BUILD_ID_SIZE = 0x8000,
    MISC_LOST_BY_FILTER = 0x8000,
};

enum attr_type {
    ATTR_TYPE_HARDWARE = 0,
    ATTR_TYPE_SOFTWARE = 1,
    ATTR_TYPE_TRACEPOINT = 2,
    ATTR_TYPE_FIRST_DYNAMIC = 6,
};

enum attr_config {
    HARDWARE_INSTRUCTIONS = 1,
    HARDWARE_BRANCHES = 4,
    SOFTWARE_DUMMY = 9,
    SOFTWARE_BPF_OUTPUT = 10,
};

/** Bit numbers in an attr's flags word. */
enum attr_flag_bit {
    ATTR_DISABLED = 0,
    ATTR_INHERIT = 1,
    ATTR_EXCLUDE_USER = 4,
    ATTR_EXCLUDE_KERNEL = 5,
    ATTR_EXCLUDE_HV = 6,
    ATTR_MMAP = 8,
    ATTR_COMM = 9,
    ATTR_FREQ = 10,
    ATTR_TASK = 13,
    ATTR_SAMPLE_ID_ALL = 18,
    ATTR_EXCLUDE_HOST = 19,
    ATTR_EXCLUDE_GUEST = 20,
    ATTR_MMAP2 = 23,
    ATTR_USE_CLOCKID = 25,
    ATTR_CONTEXT_SWITCH = 26,
    ATTR_CGROUP = 32,
    ATTR_FIRST_AFTER_LINUX_6_1 = 38,
};

enum sample_type_bit {
    SAMPLE_IP = 1 << 0,
    SAMPLE_TID = 1 << 1,
    SAMPLE_TIME = 1 << 2,
    SAMPLE_ADDR = 1 << 3,
    SAMPLE_READ = 1 << 4,
    SAMPLE_CALLCHAIN = 1 << 5,
    SAMPLE_ID = 1 << 6,
    SAMPLE_CPU = 1 << 7,
    SAMPLE_PERIOD = 1 << 8,
    SAMPLE_STREAM_ID = 1 << 9,
    SAMPLE_RAW = 1 << 10,
    SAMPLE_BRANCH_STACK = 1 << 11,
    SAMPLE_REGS_USER = 1 << 12,
    SAMPLE_STACK_USER = 1 << 13,
    SAMPLE_WEIGHT = 1 << 14,
    SAMPLE_DATA_SRC = 1 << 15,
    SAMPLE_IDENTIFIER = 1 << 16,
    SAMPLE_TRANSACTION = 1 << 17,
    SAMPLE_REGS_INTR = 1 << 18,
    SAMPLE_PHYS_ADDR = 1 << 19,
    SAMPLE_AUX = 1 << 20,
    SAMPLE_CGROUP = 1 << 21,
    SAMPLE_DATA_PAGE_SIZE = 1 << 22,
    SAMPLE_CODE_PAGE_SIZE = 1 << 23,
    SAMPLE_WEIGHT_STRUCT = 1 << 24,
    SAMPLE_KNOWN_BITS = (1 << 25) - 1,
};

enum read_format_bit {
    READ_TIME_ENABLED = 1 << 0,
    READ_TIME_RUNNING = 1 << 1,
    READ_ID = 1 << 2,
    READ_GROUP = 1 << 3,
    READ_LOST = 1 << 4,
};

enum branch_sample_type_bit {
    BRANCH_SAMPLE_HW_INDEX = 1 << 17,
    BRANCH_SAMPLE_COUNTERS = 1 << 19,
};

enum feature_bit {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_ID = 2,
    FEATURE_HOSTNAME = 3,
    FEATURE_OSRELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_NRCPUS = 7,
    FEATURE_CMDLINE = 11,
    FEATURE_EVENT_DESC = 12,
    FEATURE_BRANCH_STACK = 15,
    FEATURE_PMU_MAPPINGS = 16,
    FEATURE_AUXTRACE = 18,
    FEATURE_STAT = 19,
    FEATURE_SAMPLE_TIME = 21,
    FEATURE_DIR_FORMAT = 24,
    FEATURE_COMPRESSED = 27,
    FEATURE_LAST_OF_LINUX_6_1 = 31,
    FEATURE_LAST_KNOWN = 35, // of perf's
    FEATURE_SIMPLEPERF_OLD_FILES = 128,
    FEATURE_SIMPLEPERF_META_INFO = 129,
    FEATURE_SIMPLEPERF_FILES = 132,
    FEATURE_SIMPLEPERF_BRANCH_LISTS = 133,
    FEATURE_SIMPLEPERF_FIRST_RECORDS = 134,
};

static inline bool feature_is_known(unsigned bit)
{
    return bit <= FEATURE_LAST_KNOWN ||
           (bit >= FEATURE_SIMPLEPERF_OLD_FILES && bit <= FEATURE_SIMPLEPERF_FIRST_RECORDS);
}

enum aux_flag {
    AUX_TRUNCATED = 0x1,
    AUX_OVERWRITE = 0x2, // snapshot mode: the record's offset is the end of its data
    AUX_PARTIAL = 0x4,
    AUX_COLLISION = 0x8,
    AUX_FORMAT_MASK = 0xff00,
    AUX_FORMAT_RAW = 0x0100, // one CPU's bytes, with no frames (TRBE)
};

enum {
    AUXTRACE_KIND_CORESIGHT = 3
};

#define CS_MAGIC_ETMV3 UINT64_C(0x3030303030303030)
#define CS_MAGIC_ETMV4 UINT64_C(0x4040404040404040)
#define CS_MAGIC_ETE UINT64_C(0x5050505050505050)
