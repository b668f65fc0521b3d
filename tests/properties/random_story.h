// A random program, a random run of it, and the trace that a unit with random options would send.
// It is written from the specification, and shares nothing with the decoder.
#pragma once

#include "decoder/decoder.h"
#include "test-data/generator/encoder.h"

enum {
    CODE_ADDRESS = 0x10000,
    CODE_INSTRUCTIONS = 100,
    STORY_PERIODS = 6,
};

/** Instructions that ran: each an address, plus 1 if it was a branch and was taken. */
typedef VEC(uint64_t) step_list;

struct random_story {
    struct trace_settings settings;
    uint8_t code[CODE_INSTRUCTIONS * sizeof(uint32_t)];
    struct encoder trace;
    step_list steps;
    struct {
        size_t offset;
        size_t steps_before;
    } syncs[STORY_PERIODS];
};

/** A number below @count. Any @state is a seed. */
uint32_t random_below(uint64_t *state, uint32_t count);

/** A64, A32 or T32; with or without a return stack, speculation, timestamps and cycle counts. */
void random_story_make(struct random_story *story, uint64_t seed);
void random_story_free(struct random_story *story);
