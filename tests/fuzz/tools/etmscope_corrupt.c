// etmscope-corrupt SEED FILE: damages FILE in place, in a way that depends on SEED and on its size
// alone, and says how. scripts/corrupt-captures runs it.
#include "base/common.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum damage {
    CUT,
    FLIPPED_BITS,
    RANDOM_BYTES,
    EXTREME_NUMBERS,
    RANDOM_BLOCKS,
    ZEROED_BLOCKS,
    COPIED_BLOCKS,
    DAMAGE_COUNT
};

enum {
    EDGE_BYTES = 4096, // headers lie at the start, and features at the end
    LONGEST_BLOCK = 512,
    MOST_DOUBLINGS = 8, // of the number of places
};

static size_t pick(size_t count)
{
    return (size_t)lrand48() % count;
}

static size_t pick_offset(size_t size)
{
    size_t near_edge = pick((size_t)min_u64(size, EDGE_BYTES));
    size_t choice = pick(4);
    return choice == 0 ? near_edge : choice == 1 ? size - 1 - near_edge : pick(size);
}

static void damage_one_place(enum damage damage, uint8_t *bytes, size_t size)
{
    static const uint64_t extremes[] = {0,          1,         UINT16_MAX, INT32_MAX,
                                        UINT32_MAX, INT64_MAX, UINT64_MAX};
    size_t at = pick_offset(size);
    size_t length = (size_t)min_u64(1 + pick(LONGEST_BLOCK), size - at);
    switch (damage) {
    case FLIPPED_BITS:
        bytes[at] ^= (uint8_t)(1U << pick(8));
        break;
    case EXTREME_NUMBERS:
        at -= at % sizeof(uint32_t);
        length = (size_t)min_u64(pick(2) ? sizeof(uint32_t) : sizeof(uint64_t), size - at);
        memcpy(bytes + at, &extremes[pick(ARRAY_SIZE(extremes))], length);
        break;
    case ZEROED_BLOCKS:
        memset(bytes + at, 0, length);
        break;
    case COPIED_BLOCKS:
        memmove(bytes + at, bytes + pick(size - length + 1), length);
        break;
    default:
        for (size_t i = 0; i < (damage == RANDOM_BLOCKS ? length : 1); i++)
            bytes[at + i] = (uint8_t)pick(UINT8_MAX + 1);
    }
}

static bool damage_file(int fd, size_t size)
{
    static const char *const names[] = {
        "cut",           "flipped bits",  "random bytes", "extreme numbers",
        "random blocks", "zeroed blocks", "copied blocks"};
    enum damage damage = (enum damage)pick(DAMAGE_COUNT);
    size_t amount = damage == CUT ? pick_offset(size) : (size_t)1 << pick(MOST_DOUBLINGS);
    printf("%s: %zu\n", names[damage], amount);
    if (damage == CUT)
        return ftruncate(fd, (off_t)amount) == 0;
    uint8_t *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        return false;
    while (amount-- > 0)
        damage_one_place(damage, bytes, size);
    return munmap(bytes, size) == 0;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: etmscope-corrupt SEED FILE\n");
        return 2;
    }
    // Seeds that follow each other would otherwise begin alike.
    srand48((long)(strtoull(argv[1], NULL, 10) * UINT64_C(0x9e3779b97f4a7c15) >> 33));
    int fd = open(argv[2], O_RDWR | O_CLOEXEC);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 &&
        (status.st_size == 0 || damage_file(fd, (size_t)status.st_size)))
        return 0;
    perror(argv[2]);
    return 2;
}
