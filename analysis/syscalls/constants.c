#include "analysis/syscalls/constants.h"

// The values are spelled out, because the host's headers speak only for the host. A row names its
// ABIs only where they differ. A flag of several bits comes before those that it contains.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// clang-format off
static const struct constant access_flags[] = {
    {"R", 4}, {"W", 2}, {"X", 1}, {0},
};
static const struct constant advice[] = {
    {"NORMAL", 0}, {"RANDOM", 1}, {"SEQUENTIAL", 2}, {"WILLNEED", 3}, {"DONTNEED", 4}, {"FREE", 8},
    {"REMOVE", 9}, {"DONTFORK", 10}, {"DOFORK", 11}, {"MERGEABLE", 12}, {"UNMERGEABLE", 13},
    {"HUGEPAGE", 14}, {"NOHUGEPAGE", 15}, {"DONTDUMP", 16}, {"DODUMP", 17}, {"WIPEONFORK", 18},
    {"KEEPONFORK", 19}, {"COLD", 20}, {"PAGEOUT", 21}, {"POPULATE_READ", 22},
    {"POPULATE_WRITE", 23}, {"DONTNEED_LOCKED", 24}, {"COLLAPSE", 25}, {0},
};
static const struct constant at_flags[] = {
    {"SYMLINK_NOFOLLOW", 0x100}, {"REMOVEDIR", 0x200}, {"SYMLINK_FOLLOW", 0x400},
    {"NO_AUTOMOUNT", 0x800}, {"EMPTY_PATH", 0x1000}, {"STATX_FORCE_SYNC", 0x2000},
    {"STATX_DONT_SYNC", 0x4000}, {"RECURSIVE", 0x8000}, {0},
};
static const struct constant clocks[] = {
    {"REALTIME", 0}, {"MONOTONIC", 1}, {"PROCESS_CPUTIME_ID", 2}, {"THREAD_CPUTIME_ID", 3},
    {"MONOTONIC_RAW", 4}, {"REALTIME_COARSE", 5}, {"MONOTONIC_COARSE", 6}, {"BOOTTIME", 7},
    {"REALTIME_ALARM", 8}, {"BOOTTIME_ALARM", 9}, {"TAI", 11}, {0},
};
static const struct constant clone_flags[] = {
    {"VM", 0x100}, {"FS", 0x200}, {"FILES", 0x400}, {"SIGHAND", 0x800}, {"PIDFD", 0x1000},
    {"PTRACE", 0x2000}, {"VFORK", 0x4000}, {"PARENT", 0x8000}, {"THREAD", 0x10000},
    {"NEWNS", 0x20000}, {"SYSVSEM", 0x40000}, {"SETTLS", 0x80000}, {"PARENT_SETTID", 0x100000},
    {"CHILD_CLEARTID", 0x200000}, {"DETACHED", 0x400000}, {"UNTRACED", 0x800000},
    {"CHILD_SETTID", 0x1000000}, {"NEWCGROUP", 0x2000000}, {"NEWUTS", 0x4000000},
    {"NEWIPC", 0x8000000}, {"NEWUSER", 0x10000000}, {"NEWPID", 0x20000000}, {"NEWNET", 0x40000000},
    {"IO", 0x80000000}, {0},
};
static const struct constant epoll_operations[] = {
    {"ADD", 1}, {"DEL", 2}, {"MOD", 3}, {0},
};
static const struct constant faccess_flags[] = {
    {"SYMLINK_NOFOLLOW", 0x100}, {"EACCESS", 0x200}, {"EMPTY_PATH", 0x1000}, {0},
};
static const struct constant families[] = {
    {"UNSPEC", 0}, {"LOCAL", 1}, {"INET", 2}, {"INET6", 10}, {"KEY", 15}, {"NETLINK", 16},
    {"PACKET", 17}, {"CAN", 29}, {"TIPC", 30}, {"BLUETOOTH", 31}, {"ALG", 38}, {"VSOCK", 40},
    {"QIPCRTR", 42}, {"XDP", 44}, {0},
};
static const struct constant fcntl_commands[] = {
    {"DUPFD", 0}, {"GETFD", 1}, {"SETFD", 2}, {"GETFL", 3}, {"SETFL", 4}, {"GETLK", 5},
    {"SETLK", 6}, {"SETLKW", 7}, {"SETOWN", 8}, {"GETOWN", 9}, {"SETSIG", 10}, {"GETSIG", 11},
    {"GETLK64", 12}, {"SETLK64", 13}, {"SETLKW64", 14}, {"SETOWN_EX", 15}, {"GETOWN_EX", 16},
    {"OFD_GETLK", 36}, {"OFD_SETLK", 37}, {"OFD_SETLKW", 38}, {"SETLEASE", 1024},
    {"GETLEASE", 1025}, {"NOTIFY", 1026}, {"DUPFD_CLOEXEC", 1030}, {"SETPIPE_SZ", 1031},
    {"GETPIPE_SZ", 1032}, {"ADD_SEALS", 1033}, {"GET_SEALS", 1034}, {0},
};
static const struct constant fd_flags[] = {
    {"CLOEXEC", 1}, {0},
};
static const struct constant flock_flags[] = {
    {"SH", 0x1}, {"EX", 0x2}, {"NB", 0x4}, {"UN", 0x8}, {0},
};
static const struct constant futex_operations[] = {
    {"WAIT", 0}, {"WAKE", 1}, {"FD", 2}, {"REQUEUE", 3}, {"CMP_REQUEUE", 4}, {"WAKE_OP", 5},
    {"LOCK_PI", 6}, {"UNLOCK_PI", 7}, {"TRYLOCK_PI", 8}, {"WAIT_BITSET", 9}, {"WAKE_BITSET", 10},
    {"WAIT_REQUEUE_PI", 11}, {"CMP_REQUEUE_PI", 12}, {"LOCK_PI2", 13}, {0},
};
static const struct constant futex_flags[] = {
    {"PRIVATE_FLAG", 0x80}, {"CLOCK_REALTIME", 0x100}, {0},
};
static const struct constant ioctl_requests[] = {
    {"TCGETS", 0x5401}, {"TCSETS", 0x5402}, {"TCSETSW", 0x5403}, {"TCSETSF", 0x5404},
    {"TCFLSH", 0x540b}, {"TIOCSCTTY", 0x540e}, {"TIOCGPGRP", 0x540f}, {"TIOCSPGRP", 0x5410},
    {"TIOCGWINSZ", 0x5413}, {"TIOCSWINSZ", 0x5414}, {"FIONREAD", 0x541b}, {"FIONBIO", 0x5421},
    {"TIOCNOTTY", 0x5422}, {"FIONCLEX", 0x5450}, {"FIOCLEX", 0x5451}, {"FIOASYNC", 0x5452},
    {"TCGETS2", 0x802c542a}, {"TIOCGPTN", 0x80045430}, {"FICLONE", 0x40049409},
    {"SIOCGIFFLAGS", 0x8913}, {"SIOCGIFINDEX", 0x8933}, {"KVM_GET_API_VERSION", 0xae00},
    {"KVM_CREATE_VM", 0xae01}, {"KVM_CHECK_EXTENSION", 0xae03}, {"KVM_GET_VCPU_MMAP_SIZE", 0xae04},
    {"KVM_CREATE_VCPU", 0xae41}, {"KVM_RUN", 0xae80}, {"KVM_SET_USER_MEMORY_REGION", 0x4020ae46},
    {"KVM_IRQ_LINE", 0x4008ae61}, {"KVM_IRQFD", 0x4020ae76}, {"KVM_IOEVENTFD", 0x4040ae79},
    {"KVM_SIGNAL_MSI", 0x4020aea5}, {"KVM_GET_ONE_REG", 0x4010aeab},
    {"KVM_SET_ONE_REG", 0x4010aeac}, {"KVM_CREATE_DEVICE", 0xc00caee0},
    {"KVM_ARM_VCPU_INIT", 0x4020aeae, ON_ARM}, {"KVM_GET_REGS", 0x8090ae81, ON_X86},
    {"KVM_SET_REGS", 0x4090ae82, ON_X86}, {0},
};
static const struct constant ip_protocols[] = {
    {"IP", 0}, {"ICMP", 1}, {"IGMP", 2}, {"TCP", 6}, {"UDP", 17}, {"IPV6", 41}, {"ICMPV6", 58},
    {"SCTP", 132}, {"UDPLITE", 136}, {"RAW", 255}, {"MPTCP", 262}, {0},
};
static const struct constant map_types[] = {
    {"SHARED", 1}, {"PRIVATE", 2}, {"SHARED_VALIDATE", 3}, {0},
};
static const struct constant map_flags[] = {
    {"FIXED", 0x10}, {"ANONYMOUS", 0x20}, {"32BIT", 0x40, ON_X86}, {"GROWSDOWN", 0x100},
    {"DENYWRITE", 0x800}, {"EXECUTABLE", 0x1000}, {"LOCKED", 0x2000}, {"NORESERVE", 0x4000},
    {"POPULATE", 0x8000}, {"NONBLOCK", 0x10000}, {"STACK", 0x20000}, {"HUGETLB", 0x40000},
    {"SYNC", 0x80000}, {"FIXED_NOREPLACE", 0x100000}, {0},
};
static const struct constant message_flags[] = {
    {"OOB", 0x1}, {"PEEK", 0x2}, {"DONTROUTE", 0x4}, {"CTRUNC", 0x8}, {"PROBE", 0x10},
    {"TRUNC", 0x20}, {"DONTWAIT", 0x40}, {"EOR", 0x80}, {"WAITALL", 0x100}, {"FIN", 0x200},
    {"SYN", 0x400}, {"CONFIRM", 0x800}, {"RST", 0x1000}, {"ERRQUEUE", 0x2000}, {"NOSIGNAL", 0x4000},
    {"MORE", 0x8000}, {"WAITFORONE", 0x10000}, {"ZEROCOPY", 0x4000000}, {"FASTOPEN", 0x20000000},
    {"CMSG_CLOEXEC", 0x40000000}, {0},
};
static const struct constant new_fd_flags[] = {
    {"CLOEXEC", 0x80000}, {"NONBLOCK", 0x800}, {0},
};
static const struct constant open_modes[] = {
    {"WRONLY", 1}, {"RDWR", 2}, {0},
};
static const struct constant open_flags[] = {
    {"CREAT", 0x40}, {"EXCL", 0x80}, {"NOCTTY", 0x100}, {"TRUNC", 0x200}, {"APPEND", 0x400},
    {"NONBLOCK", 0x800}, {"SYNC", 0x101000}, {"DSYNC", 0x1000}, {"ASYNC", 0x2000},
    {"TMPFILE", 0x404000, ON_ARM}, {"DIRECTORY", 0x4000, ON_ARM}, {"NOFOLLOW", 0x8000, ON_ARM},
    {"DIRECT", 0x10000, ON_ARM}, {"LARGEFILE", 0x20000, ON_ARM}, {"TMPFILE", 0x410000, ON_X86},
    {"DIRECTORY", 0x10000, ON_X86}, {"NOFOLLOW", 0x20000, ON_X86}, {"DIRECT", 0x4000, ON_X86},
    {"LARGEFILE", 0x8000, ON_X86}, {"NOATIME", 0x40000}, {"CLOEXEC", 0x80000}, {"PATH", 0x200000},
    {0},
};
static const struct constant protections[] = {
    {"READ", 0x1}, {"WRITE", 0x2}, {"EXEC", 0x4}, {"SEM", 0x8}, {"BTI", 0x10, ON_ARM64},
    {"MTE", 0x20, ON_ARM64}, {"GROWSDOWN", 0x1000000}, {"GROWSUP", 0x2000000}, {0},
};
static const struct constant random_flags[] = {
    {"NONBLOCK", 0x1}, {"RANDOM", 0x2}, {"INSECURE", 0x4}, {0},
};
static const struct constant remap_flags[] = {
    {"MAYMOVE", 0x1}, {"FIXED", 0x2}, {"DONTUNMAP", 0x4}, {0},
};
static const struct constant rename_flags[] = {
    {"NOREPLACE", 0x1}, {"EXCHANGE", 0x2}, {"WHITEOUT", 0x4}, {0},
};
static const struct constant resources[] = {
    {"CPU", 0}, {"FSIZE", 1}, {"DATA", 2}, {"STACK", 3}, {"CORE", 4}, {"RSS", 5}, {"NPROC", 6},
    {"NOFILE", 7}, {"MEMLOCK", 8}, {"AS", 9}, {"LOCKS", 10}, {"SIGPENDING", 11}, {"MSGQUEUE", 12},
    {"NICE", 13}, {"RTPRIO", 14}, {"RTTIME", 15}, {0},
};
static const struct constant shutdowns[] = {
    {"RD", 0}, {"WR", 1}, {"RDWR", 2}, {0},
};
static const struct constant signals[] = {
    {"SIGHUP", 1}, {"SIGINT", 2}, {"SIGQUIT", 3}, {"SIGILL", 4}, {"SIGTRAP", 5}, {"SIGABRT", 6},
    {"SIGBUS", 7}, {"SIGFPE", 8}, {"SIGKILL", 9}, {"SIGUSR1", 10}, {"SIGSEGV", 11}, {"SIGUSR2", 12},
    {"SIGPIPE", 13}, {"SIGALRM", 14}, {"SIGTERM", 15}, {"SIGSTKFLT", 16}, {"SIGCHLD", 17},
    {"SIGCONT", 18}, {"SIGSTOP", 19}, {"SIGTSTP", 20}, {"SIGTTIN", 21}, {"SIGTTOU", 22},
    {"SIGURG", 23}, {"SIGXCPU", 24}, {"SIGXFSZ", 25}, {"SIGVTALRM", 26}, {"SIGPROF", 27},
    {"SIGWINCH", 28}, {"SIGIO", 29}, {"SIGPWR", 30}, {"SIGSYS", 31}, {0},
};
static const struct constant signal_maskings[] = {
    {"BLOCK", 0}, {"UNBLOCK", 1}, {"SETMASK", 2}, {0},
};
static const struct constant socket_levels[] = {
    {"IP", 0}, {"SOCKET", 1}, {"TCP", 6}, {"UDP", 17}, {"IPV6", 41}, {"RAW", 255}, {"PACKET", 263},
    {"NETLINK", 270}, {0},
};
static const struct constant socket_types[] = {
    {"STREAM", 1}, {"DGRAM", 2}, {"RAW", 3}, {"RDM", 4}, {"SEQPACKET", 5}, {"DCCP", 6},
    {"PACKET", 10}, {0},
};
static const struct constant wait_options[] = {
    {"NOHANG", 0x1}, {"UNTRACED", 0x2}, {"EXITED", 0x4}, {"CONTINUED", 0x8}, {"NOWAIT", 0x1000000},
    {"NOTHREAD", 0x20000000}, {"ALL", 0x40000000}, {"CLONE", 0x80000000}, {0},
};
static const struct constant whences[] = {
    {"SET", 0}, {"CUR", 1}, {"END", 2}, {"DATA", 3}, {"HOLE", 4}, {0},
};
// clang-format on

#define ONE_OF(table) .choice_mask = UINT32_MAX, .choices = (table)

static const struct vocabulary vocabularies[ARG_TYPE_COUNT] = {
    [ARG_ACCESS_MODE] = {.flags = access_flags, .zero = "F"},
    [ARG_ADVICE] = {ONE_OF(advice)},
    [ARG_AT_FLAGS] = {.flags = at_flags},
    [ARG_CLOCK] = {ONE_OF(clocks)},
    [ARG_CLONE_FLAGS] = {.choice_mask = 0xff, .choices = signals, .flags = clone_flags},
    [ARG_EPOLL_OPERATION] = {ONE_OF(epoll_operations)},
    [ARG_FACCESS_FLAGS] = {.flags = faccess_flags},
    [ARG_FAMILY] = {ONE_OF(families)},
    [ARG_FCNTL_COMMAND] = {ONE_OF(fcntl_commands)},
    [ARG_FD_FLAGS] = {.flags = fd_flags},
    [ARG_FLOCK_OPERATION] = {.flags = flock_flags},
    [ARG_FUTEX_OPERATION] = {.choice_mask = 0x7f,
                             .choices = futex_operations,
                             .flags = futex_flags},
    [ARG_IOCTL_REQUEST] = {ONE_OF(ioctl_requests), .is_hex = true},
    [ARG_IP_PROTOCOL] = {ONE_OF(ip_protocols)},
    [ARG_MAP_FLAGS] = {.choice_mask = 0xf, .choices = map_types, .flags = map_flags},
    [ARG_MESSAGE_FLAGS] = {.flags = message_flags},
    [ARG_NEW_FD_FLAGS] = {.flags = new_fd_flags},
    [ARG_OPEN_FLAGS] = {.choice_mask = 3,
                        .choices = open_modes,
                        .flags = open_flags,
                        .zero = "RDONLY"},
    [ARG_PROTECTION] = {.flags = protections, .zero = "NONE"},
    [ARG_RANDOM_FLAGS] = {.flags = random_flags},
    [ARG_REMAP_FLAGS] = {.flags = remap_flags},
    [ARG_RENAME_FLAGS] = {.flags = rename_flags},
    [ARG_RESOURCE] = {ONE_OF(resources)},
    [ARG_SHUTDOWN] = {ONE_OF(shutdowns)},
    [ARG_SIGNAL] = {ONE_OF(signals)},
    [ARG_SIGNAL_MASKING] = {ONE_OF(signal_maskings)},
    [ARG_SOCKET_LEVEL] = {ONE_OF(socket_levels)},
    [ARG_SOCKET_TYPE] = {.choice_mask = 0xf, .choices = socket_types, .flags = new_fd_flags},
    [ARG_WAIT_OPTIONS] = {.flags = wait_options},
    [ARG_WHENCE] = {ONE_OF(whences)},
};

const struct vocabulary *vocabulary_of(enum argument_type type)
{
    return &vocabularies[type];
}

const char *constant_name(const struct constant *table, enum syscall_abi abi, uint32_t value)
{
    for (; table && table->name; table++) {
        if (table->value == value && abi_is_in(abi, table->abis))
            return table->name;
    }
    return NULL;
}
