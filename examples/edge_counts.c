// Counts the edges between basic blocks in raw trace, as a fuzzer would after each run.
// The code and the trace are built in, where a fuzzer has its target's memory and a sink's buffer.
//
//     cc edge_counts.c $(pkg-config --cflags --libs etmscope) -o edge-counts
#include <etmscope/etmscope.h>

#include <stdio.h>

enum {
    LOAD_ADDRESS = 0x1000,
    WORDS = 4
};

static const uint32_t program[WORDS] = {
    0xd2800080, // 0x1000  mov  x0, #4
    0xd1000400, // 0x1004  sub  x0, x0, #1
    0xb5ffffe0, // 0x1008  cbnz x0, 0x1004
    0xd65f03c0, // 0x100c  ret
};

// ETMv4, without frames.
static const char trace[] = "\0\0\0\0\0\0\0\0\0\0\0\x80"   // A-sync
                            "\x01\x00\x04"                 // Trace Info, Trace On
                            "\x85\x00\x08\0\0\0\0\0\0\x30" // address 0x1000, at EL0 in AArch64
                            "\xf7\xf7\xf7\xf6\xf7";        // branches: 3 taken, 1 not, 1 taken

static bool find_code(void *user, const struct etmscope_context *context, uint64_t address,
                      struct etmscope_code *code)
{
    (void)user, (void)context;
    *code = (struct etmscope_code){LOAD_ADDRESS, program, sizeof(program)};
    return address - LOAD_ADDRESS < sizeof(program);
}

static struct etmscope_error *count_edges(struct etmscope_decoder *decoder,
                                          unsigned edges[WORDS][WORDS])
{
    int from = -1;
    const struct etmscope_step *step;
    struct etmscope_error *error;
    while (!(error = etmscope_decoder_next(decoder, &step)) && step) {
        if (step->kind == ETMSCOPE_STEP_GAP || step->kind == ETMSCOPE_STEP_PAUSE ||
            step->kind == ETMSCOPE_STEP_EXCEPTION)
            from = -1; // no edge crosses one
        for (size_t i = 0; i < step->range_count; i++) {
            int to = (int)(step->ranges[i].start - LOAD_ADDRESS) / 4;
            if (from >= 0)
                edges[from][to]++;
            from = to;
        }
    }
    return error;
}

int main(void)
{
    struct etmscope_decoder_options options = {.size = sizeof(options), .find_code = find_code};
    struct etmscope_decoder *decoder = NULL;
    unsigned edges[WORDS][WORDS] = {{0}};
    struct etmscope_error *error = etmscope_decoder_new(&options, &decoder);
    if (!error) {
        etmscope_decoder_start(decoder, trace, sizeof(trace) - 1);
        error = count_edges(decoder, edges);
    }
    etmscope_decoder_free(decoder);
    if (error) {
        fprintf(stderr, "error: %s\n", etmscope_error_message(error));
        etmscope_error_free(error);
        return 2;
    }
    for (int from = 0; from < WORDS; from++) {
        for (int to = 0; to < WORDS; to++) {
            if (edges[from][to])
                printf("%#x -> %#x: %u\n", LOAD_ADDRESS + 4 * from, LOAD_ADDRESS + 4 * to,
                       edges[from][to]);
        }
    }
    return 0;
}
