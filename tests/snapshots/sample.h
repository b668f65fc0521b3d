// What the tests of snapshots and bare buffers share: a tiny program, its trace, and ways to check
// what etmscope makes of them. Each function fails the running test if it cannot do its job.
#pragma once

#include "test-data/generator/encoder.h"
#include "test-data/generator/framer.h"
#include "tests/support/program.h"

/** `nop; b .-4`, which can run anywhere. Each E atom is one range of both instructions. */
#define LOOP_CODE "\x1f\x20\x03\xd5\xff\xff\xff\x17"
#define LOOP_BYTES (sizeof(LOOP_CODE) - 1)

/** Syncs, and then runs the loop at @address @laps times. */
void trace_loop(struct encoder *encoder, uint64_t address, struct encoder_context context,
                unsigned laps);

/** Moves what @encoder holds into frames. */
void frame_trace(struct framer *framer, uint8_t trace_id, struct encoder *encoder);

void put_file(const char *folder, const char *name, const void *bytes, size_t size);
void put_text(const char *folder, const char *name, const char *text);

/** These write what was gathered, and free it. */
void put_stream(const char *folder, const char *name, struct encoder *encoder);
void put_frames(const char *folder, const char *name, struct framer *framer);

/**
 * @result, which is freed, is that of `dump --ranges`. Its ranges must be @expected, as lines of
 * TRACE_ID START END COUNT. Standard error must hold @warning, or nothing if that is NULL.
 */
void assert_ranges(struct program_result result, const char *expected, const char *warning);

/** @result, which is freed, must have status 2 and an error that holds @part. */
void assert_refused(struct program_result result, const char *part);
