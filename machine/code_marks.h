// What an image's symbols say its bytes are: A64, A32 or T32 code, or data among code.
// The trace says so for code that ran; these marks serve for the rest.
#pragma once

#include "machine/image.h"

enum code_kind {
    CODE_UNKNOWN,
    CODE_A64,
    CODE_A32,
    CODE_T32,
    CODE_DATA
};

/** It holds from its offset up to the next mark's. */
struct code_mark {
    uint64_t offset;
    enum code_kind kind;
};

typedef VEC(struct code_mark) code_mark_list;

MUST_CHECK struct error *code_marks_read(code_mark_list *marks, struct image *image);

static inline enum code_kind code_marks_find(const code_mark_list *marks, uint64_t offset)
{
    size_t before = VEC_COUNT_UP_TO(marks, offset, offset);
    return before ? marks->items[before - 1].kind : CODE_UNKNOWN;
}
