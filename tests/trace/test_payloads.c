// Names, arguments and descriptors, from each kind of payload. The numbers are from the kernel's
// headers for each architecture.
#include "tests/support/files.h"
#include "tests/support/testing.h"
#include "tests/trace/sample_file.h"

#define CWD UINT64_C(0xffffff9c)
#define ERROR(number) (-(uint64_t)(number))

enum arm64_call {
    DUP = 23,
    DUP3 = 24,
    FCNTL = 25,
    IOCTL = 29,
    RENAMEAT = 38,
    OPENAT = 56,
    CLOSE = 57,
    WRITE = 64,
    FSYNC = 82,
    FUTEX = 98,
    KILL = 129,
    SOCKET = 198,
    BIND = 200,
    CONNECT = 203,
    SENDTO = 206,
    CLONE = 220,
    EXECVE = 221,
    MMAP = 222,
};

/** A __data_loc word at @offset, and then its bytes. */
static void pack_located(struct packer *tail, uint16_t offset, const char *bytes, size_t size)
{
    pack_u16(tail, (uint16_t)(offset + sizeof(uint32_t)));
    pack_u16(tail, (uint16_t)size);
    pack_bytes(tail, bytes, size);
}

static void pack_augmented(struct packer *tail, const char *bytes, size_t size)
{
    pack_u32(tail, (uint32_t)size);
    pack_u32(tail, 0);
    pack_bytes(tail, bytes, size);
}

static void add_open(struct sample_file *file, uint64_t folder, const char *name, uint64_t flags,
                     uint64_t result)
{
    pack_located(&file->tail, 48, name, strlen(name) + 1);
    ADD_SAMPLE(file, ENTER_OPENAT, OPENAT, folder, 0x1000, flags, 0);
    ADD_SAMPLE(file, EXIT_OPENAT, OPENAT, result);
}

static void names_are_those_of_the_capture(void **state)
{
    static const struct {
        const char *arch;
        uint64_t openat;
        const char *lines;
    } rows[] = {
        {"aarch64", 56,
         "openat(dfd: CWD, filename: 0x10, flags: DIRECTORY) = -1 ENOTDIR (Not a directory)\n"},
        {"armv7l", 322,
         "openat(dfd: CWD, filename: 0x10, flags: DIRECTORY) = -1 ENOTDIR (Not a directory)\n"},
        {"x86_64", 257,
         "openat(dfd: CWD, filename: 0x10, flags: DIRECT) = -1 ENOTDIR (Not a directory)\n"},
        {"mips", 56,
         "syscall_56(arg0: 0xffffff9c, arg1: 0x10, arg2: 0x4000, arg3: 0, arg4: 0, arg5: 0) = -1 "
         "errno 20\n"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        struct sample_file file;
        sample_file_open(&file, *state, rows[i].arch);
        ADD_CALL(&file, ERROR(20), rows[i].openat, CWD, 0x10, 0x4000);
        sample_file_expect(&file, NULL, rows[i].lines);
    }
}

static void arm_passes_an_offset_in_an_even_pair(void **state)
{
    struct sample_file file;
    sample_file_open(&file, *state, "armv7l");
    ADD_CALL(&file, 8, 180, 3, 0x10, 8, 0xdead, 5, 1);
    ADD_CALL(&file, 0xb6f00000, 192, 0, 4096, 1, 2, 0xffffffff, 0);
    sample_file_expect(&file, NULL,
                       "pread64(fd: 3, buf: 0x10, count: 8, pos: 4294967301) = 8\n"
                       "mmap2(addr: NULL, len: 4096, prot: READ, flags: PRIVATE, fd: -1, pgoff: 0) "
                       "= 0xb6f00000\n");
}

static void values_have_names_or_are_numbers(void **state)
{
    struct sample_file file;
    sample_file_open(&file, *state, "aarch64");
    ADD_CALL(&file, 3, OPENAT, CWD, 0x10, 0x40000241, 0644);
    ADD_CALL(&file, 0, IOCTL, 3, 0xae80);
    ADD_CALL(&file, ERROR(25), IOCTL, 3, 0x1234, 1);
    ADD_CALL(&file, 0, FCNTL, 3, 4, 0x800);
    ADD_CALL(&file, 1, FUTEX, 0x20, 0x81, 1, 0xdead);
    ADD_CALL(&file, 0, KILL, 9, 15);
    ADD_CALL(&file, ERROR(600), KILL, 9, 40);
    ADD_CALL(&file, 0x7f0000, MMAP, 0, 4096, 3, 0x22, UINT64_MAX, 0);
    ADD_CALL(&file, 9, CLONE, 0x4111);
    ADD_CALL(&file, 4, SOCKET, 10, 0x802, 17);
    sample_file_expect(
        &file, NULL,
        "openat(dfd: CWD, filename: 0x10, flags: WRONLY|CREAT|TRUNC|0x40000000, mode: 0644) = 3\n"
        "ioctl(fd: 3, cmd: KVM_RUN, arg: 0) = 0\n"
        "ioctl(fd: 3, cmd: 0x1234, arg: 0x1) = -1 ENOTTY (Inappropriate ioctl for device)\n"
        "fcntl(fd: 3, cmd: SETFL, arg: NONBLOCK) = 0\n"
        "futex(uaddr: 0x20, op: WAKE|PRIVATE_FLAG, val: 1) = 1\n"
        "kill(pid: 9, sig: SIGTERM) = 0\n"
        "kill(pid: 9, sig: 40) = -1 errno 600\n"
        "mmap(addr: NULL, len: 4096, prot: READ|WRITE, flags: PRIVATE|ANONYMOUS, fd: -1, off: 0) = "
        "0x7f0000\n"
        "clone(clone_flags: SIGCHLD|VM|VFORK, newsp: NULL, parent_tidptr: NULL, tls: 0, "
        "child_tidptr: NULL) = 9\n"
        "socket(family: INET6, type: DGRAM|NONBLOCK, protocol: UDP) = 4\n");
}

static void descriptors_keep_their_paths(void **state)
{
    struct sample_file file;
    sample_file_open(&file, *state, "aarch64");
    add_open(&file, CWD, "/etc", 0, 3);
    add_open(&file, 3, "passwd", 0x80000, 4);
    ADD_CALL(&file, 5, DUP, 4);
    sample_file_fork(&file, 8);
    ADD_CALL(&file, 5, DUP3, 3, 5);
    ADD_CALL(&file, 0, CLOSE, 4);
    for (uint64_t fd = 4; fd <= 5; fd++)
        ADD_CALL(&file, 0, FSYNC, fd);
    file.tid = 8;
    ADD_CALL(&file, 0, FSYNC, 4);
    ADD_CALL(&file, 0, EXECVE, 0);
    for (uint64_t fd = 4; fd <= 5; fd++)
        ADD_CALL(&file, 0, FSYNC, fd);
    sample_file_expect(&file, "-efsync",
                       "fsync(fd: 4) = 0\n"
                       "fsync(fd: 5</etc>) = 0\n"
                       "fsync(fd: 4</etc/passwd>) = 0\n"
                       "fsync(fd: 4) = 0\n"
                       "fsync(fd: 5</etc/passwd>) = 0\n");
}

static void a_temporary_file_is_not_named_after_its_folder(void **state)
{
    struct sample_file file;
    sample_file_open(&file, *state, "aarch64");
    add_open(&file, CWD, "/tmp", 0x404002, 3);
    ADD_CALL(&file, 0, FSYNC, 3);
    sample_file_expect(&file, "-efsync", "fsync(fd: 3) = 0\n");
}

/** Between the two, the program may have closed 3 and made a pipe. */
static void descriptors_have_no_names_where_close_is_not_recorded(void **state)
{
    struct sample_file file;
    sample_file_open_named_only(&file, *state);
    add_open(&file, CWD, "/etc/passwd", 0, 3);
    pack_located(&file.tail, 40, "", 0);
    ADD_SAMPLE(&file, ENTER_WRITE, WRITE, 3, 0x10, 1);
    sample_file_expect(&file, "-ewrite", "write(fd: 3, buf: 0x10, count: 1) = ? [unfinished]\n");
}

static void a_call_that_two_events_report_is_one(void **state)
{
    struct sample_file file;
    sample_file_open(&file, *state, "aarch64");
    for (int round = 0; round < 2; round++) {
        ADD_ENTRY(&file, RAW_ENTER, OPENAT, CWD, 0x1000);
        pack_located(&file.tail, 48, "/a\033[2J\n/long", 13);
        ADD_SAMPLE(&file, ENTER_OPENAT, OPENAT, CWD, 0x1000, 0, 0);
        ADD_SAMPLE(&file, RAW_EXIT, OPENAT, 3);
        ADD_SAMPLE(&file, EXIT_OPENAT, OPENAT, 3);
    }
    sample_file_expect(&file, "--string-size=8",
                       "openat(dfd: CWD, filename: /a\\x1b[2J\\x0a/..., flags: RDONLY) = 3\n"
                       "openat(dfd: CWD, filename: /a\\x1b[2J\\x0a/..., flags: RDONLY) = 3\n");
}

static void add_getname(struct sample_file *file, const char *name)
{
    pack_located(&file->tail, 16, name, strlen(name) + 1);
    ADD_SAMPLE(file, GETNAME, 0);
}

static void names_come_from_a_probe_even_late(void **state)
{
    struct sample_file file;
    sample_file_open(&file, *state, "aarch64");
    ADD_ENTRY(&file, RAW_ENTER, RENAMEAT, CWD, 0x10, CWD, 0x20);
    add_getname(&file, "old");
    pack_bytes(&file.tail, "hello\1", 6);
    sample_file_add(&file, BPF_OUTPUT, NULL, 0);
    add_getname(&file, "new");
    ADD_SAMPLE(&file, RAW_EXIT, RENAMEAT, 0);
    sample_file_expect(
        &file, NULL,
        "renameat(olddfd: CWD, oldname: old, newdfd: CWD, newname: 0x20) ...\n"
        "__bpf_stdout__(hello\\x01)\n"
        "... [continued]: renameat(olddfd: CWD, oldname: old, newdfd: CWD, newname: new) = 0\n");
}

static void augmented_entries_give_names_and_addresses(void **state)
{
    static const char any[16] = "\2\0\0\26";
    static const char six[28] = {10, 0, 1, (char)0xbb, [23] = 1};
    struct sample_file file;
    sample_file_open(&file, *state, "aarch64");
    pack_augmented(&file.tail, "/data", 6);
    ADD_ENTRY(&file, AUGMENTED, OPENAT, CWD, 0x10);
    ADD_SAMPLE(&file, RAW_EXIT, OPENAT, 3);
    pack_bytes(&file.tail, any, sizeof(any)); // bare, as perf 6.1 has it
    ADD_ENTRY(&file, AUGMENTED, BIND, 4, 0x10, sizeof(any));
    ADD_SAMPLE(&file, RAW_EXIT, BIND, 0);
    pack_augmented(&file.tail, six, sizeof(six));
    ADD_ENTRY(&file, AUGMENTED, SENDTO, 4, 0x10, 1, 0x4000, 0x20, sizeof(six));
    ADD_SAMPLE(&file, RAW_EXIT, SENDTO, 1);
    pack_augmented(&file.tail, "\1\0\0bus", 6);
    ADD_ENTRY(&file, AUGMENTED, CONNECT, 4, 0x10, 6);
    ADD_SAMPLE(&file, RAW_EXIT, CONNECT, 0);
    pack_augmented(&file.tail, any, 5);
    ADD_ENTRY(&file, AUGMENTED, CONNECT, 4, 0x10, 5);
    ADD_SAMPLE(&file, RAW_EXIT, CONNECT, 0);
    sample_file_expect(
        &file, NULL,
        "openat(dfd: CWD, filename: /data, flags: RDONLY) = 3\n"
        "bind(fd: 4, umyaddr: { .family: INET, port: 22, addr: 0.0.0.0 }, addrlen: 16) = 0\n"
        "sendto(fd: 4, buff: 0x10, len: 1, flags: NOSIGNAL, addr: { .family: INET6, port: 443, "
        "addr: ::1 }, addr_len: 28) = 1\n"
        "connect(fd: 4, uservaddr: { .family: LOCAL, path: @bus }, addrlen: 6) = 0\n"
        "connect(fd: 4, uservaddr: { .family: INET, [too short] }, addrlen: 5) = 0\n");
}

static void written_data_shows_only_when_asked_for(void **state)
{
    for (int is_asked = 0; is_asked < 2; is_asked++) {
        struct sample_file file;
        sample_file_open(&file, *state, "aarch64");
        pack_located(&file.tail, 40, "secret", 6);
        ADD_SAMPLE(&file, ENTER_WRITE, WRITE, 1, 0x10, 99);
        ADD_SAMPLE(&file, RAW_EXIT, WRITE, 99);
        sample_file_expect(&file, is_asked ? "--write-data" : NULL,
                           is_asked ? "write(fd: 1, buf: \"secret\"..., count: 99) = 99\n"
                                    : "write(fd: 1, buf: 0x10, count: 99) = 99\n");
    }
}

static void short_payloads_say_so(void **state)
{
    struct sample_file file;
    sample_file_open(&file, *state, "aarch64");
    ADD_SAMPLE(&file, RAW_ENTER, CLOSE, 3);
    ADD_SAMPLE(&file, RAW_EXIT, CLOSE);
    pack_u32(&file.tail, 200 << 16 | 52); // a name that would end past the record
    ADD_SAMPLE(&file, ENTER_OPENAT, OPENAT, CWD, 0x10, 0, 0);
    ADD_SAMPLE(&file, AUGMENTED, OPENAT);
    pack_u64(&file.tail, 4096); // likewise
    ADD_ENTRY(&file, AUGMENTED, OPENAT, CWD, 0x10);
    ADD_SAMPLE(&file, RAW_EXIT, OPENAT, 3);
    sample_file_expect(&file, NULL,
                       "raw_syscalls:sys_enter([malformed payload of 28 bytes])\n"
                       "raw_syscalls:sys_exit([malformed payload of 20 bytes])\n"
                       "syscalls:sys_enter_openat([malformed payload of 52 bytes])\n"
                       "__augmented_syscalls__([malformed payload of 20 bytes])\n"
                       "openat(dfd: CWD, filename: 0x10, flags: RDONLY) = 3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(names_are_those_of_the_capture),
        IN_SCRATCH(arm_passes_an_offset_in_an_even_pair),
        IN_SCRATCH(values_have_names_or_are_numbers),
        IN_SCRATCH(descriptors_keep_their_paths),
        IN_SCRATCH(a_temporary_file_is_not_named_after_its_folder),
        IN_SCRATCH(descriptors_have_no_names_where_close_is_not_recorded),
        IN_SCRATCH(a_call_that_two_events_report_is_one),
        IN_SCRATCH(names_come_from_a_probe_even_late),
        IN_SCRATCH(augmented_entries_give_names_and_addresses),
        IN_SCRATCH(written_data_shows_only_when_asked_for),
        IN_SCRATCH(short_payloads_say_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
