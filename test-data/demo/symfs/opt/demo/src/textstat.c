// The program in the demo capture. It reads a text and has three threads look at it: one sorts its
// lines, one computes checksums, and one counts its words.
#define _GNU_SOURCE
#include <ctype.h>
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

// Keeps a function whole and under its own name, so that it shows in a report.
#define VISIBLE __attribute__((noipa))

enum {
    MAX_TEXT = 1 << 16,
    MAX_LINES = 1 << 12,
    WORD_SLOTS = 1 << 11,
    BLOCK_SIZE = 4096,
};

struct span {
    const char *start;
    size_t size;
};

struct word {
    struct span span;
    unsigned count;
};

struct job {
    const char *path;
    char text[MAX_TEXT + 1];
    size_t size;

    struct span lines[MAX_LINES], spare_lines[MAX_LINES];
    size_t line_count;

    uint32_t crc_table[256];
    uint32_t crc, adler;

    struct word words[WORD_SLOTS];
    size_t word_count, distinct_words;
    const struct word *commonest;
};

VISIBLE static void split_lines(struct job *job)
{
    const char *at = job->text;
    while (*at && job->line_count < MAX_LINES) {
        at += strspn(at, " \n");
        size_t size = strcspn(at, "\n");
        if (size)
            job->lines[job->line_count++] = (struct span){at, size};
        at += size;
    }
}

VISIBLE static int compare_lines(struct span a, struct span b)
{
    for (size_t i = 0; i < a.size && i < b.size; i++)
        if (a.start[i] != b.start[i])
            return a.start[i] - b.start[i];
    return (a.size > b.size) - (a.size < b.size);
}

VISIBLE static void merge(struct span *lines, struct span *spare, size_t half, size_t count)
{
    size_t left = 0, right = half;
    for (size_t out = 0; out < count; out++) {
        if (right == count || (left < half && compare_lines(lines[left], lines[right]) <= 0))
            spare[out] = lines[left++];
        else
            spare[out] = lines[right++];
    }
    memcpy(lines, spare, count * sizeof(*lines));
}

VISIBLE static void merge_sort(struct span *lines, struct span *spare, size_t count)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(lines, spare, half);
    merge_sort(lines + half, spare, count - half);
    merge(lines, spare, half, count);
}

static void *sort_thread(void *argument)
{
    struct job *job = argument;
    prctl(PR_SET_NAME, "sort-lines");
    split_lines(job);
    merge_sort(job->lines, job->spare_lines, job->line_count);
    return NULL;
}

VISIBLE static void make_crc_table(uint32_t table[256])
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
        table[byte] = crc;
    }
}

VISIBLE static uint32_t crc32(const uint32_t *table, uint32_t crc, const uint8_t *data, size_t size)
{
    crc = ~crc;
    for (size_t i = 0; i < size; i++)
        crc = table[(crc ^ data[i]) & 0xff] ^ crc >> 8;
    return ~crc;
}

VISIBLE static uint32_t adler32(uint32_t adler, const uint8_t *data, size_t size)
{
    uint32_t low = adler & 0xffff, high = adler >> 16;
    for (size_t i = 0; i < size; i++) {
        low = (low + data[i]) % 65521;
        high = (high + low) % 65521;
    }
    return high << 16 | low;
}

// Reads the file for itself, a block at a time, so that one thread makes many system calls.
static void *checksum_thread(void *argument)
{
    struct job *job = argument;
    prctl(PR_SET_NAME, "checksum");
    make_crc_table(job->crc_table);
    int file = open(job->path, O_RDONLY);
    if (file < 0)
        err(1, "%s", job->path);
    uint8_t block[BLOCK_SIZE];
    ssize_t size;
    job->adler = 1;
    while ((size = read(file, block, sizeof(block))) > 0) {
        job->crc = crc32(job->crc_table, job->crc, block, size);
        job->adler = adler32(job->adler, block, size);
    }
    close(file);
    return NULL;
}

VISIBLE static struct span next_word(const char *at)
{
    while (*at && !isalpha((unsigned char)*at))
        at++;
    size_t size = 0;
    while (isalpha((unsigned char)at[size]))
        size++;
    return (struct span){at, size};
}

VISIBLE static uint32_t hash_word(struct span word)
{
    uint32_t hash = 2166136261;
    for (size_t i = 0; i < word.size; i++)
        hash = (hash ^ tolower((unsigned char)word.start[i])) * 16777619;
    return hash;
}

VISIBLE static struct word *find_word(struct word *words, struct span span)
{
    for (uint32_t slot = hash_word(span);; slot++) {
        struct word *word = &words[slot % WORD_SLOTS];
        if (!word->count)
            return word;
        if (word->span.size == span.size && !strncasecmp(word->span.start, span.start, span.size))
            return word;
    }
}

VISIBLE static void count_word(struct job *job, struct span span)
{
    struct word *word = find_word(job->words, span);
    if (!word->count++) {
        word->span = span;
        if (++job->distinct_words == WORD_SLOTS)
            errx(1, "%s: too many different words", job->path);
    }
    job->word_count++;
    if (word->count > job->commonest->count)
        job->commonest = word;
}

static void *words_thread(void *argument)
{
    struct job *job = argument;
    prctl(PR_SET_NAME, "count-words");
    job->commonest = job->words;
    for (struct span word = next_word(job->text); word.size;
         word = next_word(word.start + word.size))
        count_word(job, word);
    return NULL;
}

VISIBLE static void read_text(struct job *job)
{
    int file = open(job->path, O_RDONLY);
    if (file < 0)
        err(1, "%s", job->path);
    ssize_t size;
    while ((size = read(file, job->text + job->size, MAX_TEXT - job->size)) > 0)
        job->size += size;
    if (size < 0)
        err(1, "%s", job->path);
    close(file);
}

VISIBLE static void print_results(const struct job *job)
{
    printf("%zu lines; sorted, the first is \"%.*s\"\n", job->line_count, (int)job->lines[0].size,
           job->lines[0].start);
    printf("%zu bytes; CRC-32 %08x, Adler-32 %08x\n", job->size, job->crc, job->adler);
    printf("%zu words, %zu different; \"%.*s\" occurs %u times\n", job->word_count,
           job->distinct_words, (int)job->commonest->span.size, job->commonest->span.start,
           job->commonest->count);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: textstat FILE");
    struct job *job = calloc(1, sizeof(*job));
    if (!job)
        err(1, "calloc");
    job->path = argv[1];
    read_text(job);

    // The shortest job comes first, so that each join has to wait.
    void *(*const workers[])(void *) = {sort_thread, checksum_thread, words_thread};
    pthread_t threads[sizeof(workers) / sizeof(workers[0])];
    size_t count = sizeof(threads) / sizeof(threads[0]);
    for (size_t i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, workers[i], job))
            errx(1, "cannot start a thread");
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);

    print_results(job);
    free(job);
    return 0;
}
