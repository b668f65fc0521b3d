// etmscope-calls COUNT [RATE]
// Calls getppid COUNT times, RATE times a second or else as fast as it can, and prints the rate
// that it reached.
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fprintf(stderr, "usage: etmscope-calls COUNT [RATE]\n");
        return 2;
    }
    long count = strtol(argv[1], NULL, 10);
    double rate = argc == 3 ? strtod(argv[2], NULL) : 0;
    double start = seconds_now();
    for (long i = 0; i < count; i++) {
        // It spins, since a sleep would be one more call, and would leave the recorder its CPU.
        while (rate > 0 && seconds_now() < start + (double)i / rate)
            continue;
        syscall(SYS_getppid);
    }
    printf("%.0f\n", (double)count / (seconds_now() - start));
    return 0;
}
