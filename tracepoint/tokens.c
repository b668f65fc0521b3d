#include "tracepoint/tokens.h"

#include <string.h>

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
// libtraceevent swaps words that end so for strings, to mend some very old kernels.
#define SWAPPED_ENDING "_PR_FMT"

static bool is_plain(char character)
{
    return (character >= ' ' && character <= '~') || character == '\n';
}

/** 0 if it does not end. libtraceevent can miss the end after two backslashes. */
static size_t quoted_length(const char *text)
{
    for (size_t at = 1; is_plain(text[at]); at++) {
        if (text[at] == text[0])
            return at + 1;
        if (text[at] != '\\')
            continue;
        at++;
        if (text[at] == '\\' || !is_plain(text[at]))
            break;
    }
    return 0;
}

static size_t sign_length(const char *text)
{
    static const char *const pairs[] = {"->", "--", "++", "&&", "||", "<<",
                                        ">>", "<=", ">=", "==", "!="};
    for (size_t i = 0; i < ARRAY_SIZE(pairs); i++) {
        if (text[0] == pairs[i][0] && text[1] == pairs[i][1])
            return 2;
    }
    return is_plain(*text);
}

struct token token_at(const char *text)
{
    text += strspn(text, " \t");
    struct token token = {TOKEN_WORD, text, strspn(text, WORD_CHARACTERS)};
    if (token.length == 0 && (*text == '"' || *text == '\''))
        token = (struct token){TOKEN_QUOTED, text, quoted_length(text)};
    else if (token.length == 0)
        token = (struct token){TOKEN_SIGN, text, sign_length(text)};
    else if (memmem(text, token.length, SWAPPED_ENDING, strlen(SWAPPED_ENDING)))
        token.length = 0;
    if (token.length == 0)
        token.kind = *text ? TOKEN_BAD : TOKEN_END;
    return token;
}

bool token_equals(struct token a, struct token b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

bool token_is(struct token token, const char *text)
{
    return token_equals(token, (struct token){.text = text, .length = strlen(text)});
}

static bool take_if(struct token *token, bool is_wanted)
{
    if (is_wanted)
        *token = token_after(*token);
    return is_wanted;
}

bool token_take(struct token *token, const char *text)
{
    return take_if(token, token_is(*token, text));
}

bool token_take_kind(struct token *token, enum token_kind kind)
{
    return take_if(token, token->kind == kind);
}

bool token_take_any(struct token *token, const char *const texts[])
{
    while (*texts && !token_is(*token, *texts))
        texts++;
    return take_if(token, *texts != NULL);
}
