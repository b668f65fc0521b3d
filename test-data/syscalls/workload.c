// Makes known system calls, for the tests and the benchmark of `trace`. Each run of one mode makes
// the same calls. It works in the current folder, and talks only to the loopback ports it is given.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    LONG_NAME = 220, // more than tracefs can carry
    COPY_FD = 20,
};

static int pipe_ends[2];

static void must(int worked)
{
    if (!worked)
        abort();
}

static int create(const char *name)
{
    return openat(AT_FDCWD, name, O_RDWR | O_CREAT | O_TRUNC, 0640);
}

/** The name lies in a page that only the kernel touches. */
static void open_untouched_name(void)
{
    int fd = create("holder");
    must(write(fd, "untouched", sizeof("untouched")) > 0);
    const char *name = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    must(openat(AT_FDCWD, name, O_RDONLY) < 0);
}

static void use_files(void)
{
    int fd = create("first");
    must(dup3(fd, COPY_FD, 0) == COPY_FD);
    close(fd);
    if (fork() == 0)
        _exit(write(COPY_FD, "secret\n", 7) != 7);
    wait(NULL);
    close(COPY_FD);
    must(fsync(COPY_FD) < 0);
    must(renameat(AT_FDCWD, "first", AT_FDCWD, "second") == 0);
    must(unlinkat(AT_FDCWD, "second", 0) == 0);

    // One buffer, so that only their order tells these calls apart.
    char name[LONG_NAME + 1] = "";
    for (int i = 0; i < 100; i++) {
        snprintf(name, sizeof(name), "missing-%d", i);
        must(openat(AT_FDCWD, name, O_RDONLY | O_CLOEXEC) < 0);
    }
    memset(name, 'n', LONG_NAME);
    must(openat(AT_FDCWD, name, O_RDONLY) < 0);
    open_untouched_name();
}

static void use_sockets(int tcp_port, int udp_port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, IPPROTO_TCP);
    must(bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0);
    address.sin_port = htons((uint16_t)tcp_port);
    must(connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0);
    close(fd);

    fd = socket(AF_INET, SOCK_DGRAM, 0);
    address.sin_port = htons((uint16_t)udp_port);
    must(sendto(fd, "x", 1, 0, (struct sockaddr *)&address, sizeof(address)) == 1);
    close(fd);

    struct sockaddr_un local = {.sun_family = AF_UNIX, .sun_path = "local-socket"};
    fd = socket(AF_UNIX, SOCK_STREAM, 0);
    must(bind(fd, (struct sockaddr *)&local, sizeof(local)) == 0);
    close(fd);
    unlinkat(AT_FDCWD, local.sun_path, 0);
}

static void feed_pipe(int number)
{
    (void)number;
    must(write(pipe_ends[1], "", 1) == 1);
}

static void wait_until_asleep(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof(path), "/proc/%d/stat", pid);
    for (char text[128] = ""; !strstr(text, ") S "); poll(NULL, 0, 1)) {
        int fd = open(path, O_RDONLY);
        must(read(fd, text, sizeof(text) - 1) > 0);
        close(fd);
    }
}

/** A signal interrupts a read, which is then restarted. */
static void be_interrupted(void)
{
    must(pipe(pipe_ends) == 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = feed_pipe, .sa_flags = SA_RESTART}, NULL);
    if (fork() == 0) {
        wait_until_asleep(getppid());
        _exit(kill(getppid(), SIGUSR1));
    }
    char byte;
    must(read(pipe_ends[0], &byte, 1) == 1);
    wait(NULL);
}

static void *exec_again(void *program)
{
    wait_until_asleep(getpid());
    execl(program, program, "loop", "1", NULL);
    abort();
}

static void exec_from_thread(char *program)
{
    pthread_t thread;
    must(pipe(pipe_ends) == 0 && pthread_create(&thread, NULL, exec_again, program) == 0);
    char byte;
    must(read(pipe_ends[0], &byte, 1) == 1);
}

/** Six calls a round, one of which fails. */
static void loop(long rounds)
{
    for (char byte; rounds > 0; rounds--) {
        int fd = openat(AT_FDCWD, "/dev/zero", O_RDONLY | O_CLOEXEC);
        must(read(fd, &byte, 1) == 1);
        lseek(fd, 0, SEEK_SET);
        close(fd);
        close(fd);
        getppid();
    }
}

/** Says that it is ready, and waits for a byte before it goes on. */
static void await(void)
{
    char byte;
    must(write(STDOUT_FILENO, "", 1) == 1 && read(STDIN_FILENO, &byte, 1) == 1);
    must(write(STDOUT_FILENO, "", 1) == 1 && openat(AT_FDCWD, "awaited", O_RDONLY) < 0);
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "files") == 0)
        use_files();
    else if (strcmp(mode, "sockets") == 0 && argc == 4)
        use_sockets(number(argv[2]), number(argv[3]));
    else if (strcmp(mode, "signal") == 0)
        be_interrupted();
    else if (strcmp(mode, "exec") == 0)
        exec_from_thread(argv[0]);
    else if (strcmp(mode, "loop") == 0 && argc == 3)
        loop(number(argv[2]));
    else if (strcmp(mode, "await") == 0)
        await();
    else
        return 2;
    return 0;
}
