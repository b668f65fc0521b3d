// Cuts the text of a tracepoint's format into tokens, at the places where libtraceevent does.
#pragma once

#include "base/common.h"

enum token_kind {
    TOKEN_END,
    TOKEN_BAD,    // and nothing is read beyond it
    TOKEN_WORD,   // a name or a number
    TOKEN_QUOTED, // with its quotes
    TOKEN_SIGN,   // an operator, a bracket or a line end
};

struct token {
    enum token_kind kind;
    const char *text;
    size_t length;
};

/** The first token of @text, which ends with a NUL. */
struct token token_at(const char *text);

static inline struct token token_after(struct token token)
{
    return token_at(token.text + token.length);
}

bool token_is(struct token token, const char *text);
bool token_equals(struct token a, struct token b);

/** Each of these moves on to the next token if @token is the one asked for, and says so. */
bool token_take(struct token *token, const char *text);
bool token_take_kind(struct token *token, enum token_kind kind);
/** @texts ends with NULL. */
bool token_take_any(struct token *token, const char *const texts[]);
