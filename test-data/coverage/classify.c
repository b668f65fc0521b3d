// The program whose coverage the tests take. They find some lines by the words in their comments.
#include <stdio.h>

static volatile int total;

static inline int clamp(int value)
{
    if (value > 1000)
        total = total * 3 + 1; // too large
    total = total + 1;         // in every copy
    return value;
}

static inline int weigh(int value)
{
    return clamp(value) * 2; // nested call
}

// NOLINTNEXTLINE(clang-diagnostic-*): it is built by gcc alone, and must not be left out
__attribute__((noipa)) void never_called(int value)
{
    total = weigh(value); // dead function
}

// NOLINTNEXTLINE(clang-diagnostic-unknown-attributes)
__attribute__((noipa)) static int classify(int value)
{
    switch (value % 4) {
    case 0:
        return weigh(value);
    case 1:
    case 2:
        total = total + 2;
        break;
    case 3:
        if (value < 0)
            puts("negative");
        break;
    default:
        puts("impossible");
    }
    return 0;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < 20; i++) {
        if (i >= 15) // the last five
            continue;
        classify(i);
    }
    while (total > 1000000)
        total = total / 2;
    if (argc > 5) {
        puts(argv[5]);
        never_called(argc);
    }
    clamp(argc);
    return 0;
}
