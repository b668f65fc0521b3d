#include "cmd/terminal.h"

#include "base/monotonic.h"
#include "base/text.h"
#include "cmd/member_names.h"

#include <stdio.h>
#include <unistd.h>

#define FIRST_DRAW_AFTER_NS (NS_PER_SECOND / 2)
#define DRAW_EVERY_NS (NS_PER_SECOND / 10)
#define ERASE_LINE "\r\033[K"

enum {
    BAR_CELLS = 30
};

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool is_capable_terminal(int fd)
{
    const char *terminal = setting("TERM");
    return isatty(fd) && !(terminal && strcmp(terminal, "dumb") == 0);
}

struct style terminal_style(int fd)
{
    const char *locale = setting("LC_ALL");
    locale = locale ? locale : setting("LC_CTYPE");
    locale = locale ? locale : setting("LANG");
    return (struct style){
        .has_colour = is_capable_terminal(fd) && !setting("NO_COLOR"),
        .has_unicode = locale && (strcasestr(locale, "UTF-8") || strcasestr(locale, "utf8")),
    };
}

void terminal_say(const char *kind, const char *text)
{
    char *named = strdup(text);
    if (named)
        member_names_apply(&named);
    char *escaped = text_escape(named ? named : text);
    free(named);
    fprintf(stderr, "etmscope: %s%s%s\n", kind ? kind : "", kind ? ": " : "",
            escaped ? escaped : "out of memory");
    free(escaped);
}

void terminal_say_all(const char *kind, note_list *notes)
{
    VEC_FOR (note, notes)
        terminal_say(kind, *note);
    notes_free(notes);
}

struct progress_bar progress_bar_start(void)
{
    uint64_t now = monotonic_ns();
    return (struct progress_bar){
        .is_enabled = is_capable_terminal(STDERR_FILENO),
        .start_ns = now,
        .next_draw_ns = now + FIRST_DRAW_AFTER_NS,
    };
}

void progress_bar_update(void *context, uint64_t bytes_done, uint64_t bytes_in_all)
{
    struct progress_bar *bar = context;
    uint64_t now = bar->is_enabled ? monotonic_ns() : 0;
    if (!bar->is_enabled || now < bar->next_draw_ns || bytes_done == 0)
        return;
    bar->next_draw_ns = now + DRAW_EVERY_NS;
    bar->is_showing = true;

    double share = (double)bytes_done / (double)bytes_in_all;
    double seconds = (double)(now - bar->start_ns) / (double)NS_PER_SECOND;
    char cells[BAR_CELLS + 1] = "";
    memset(cells, '#', (size_t)min_u64((uint64_t)(share * BAR_CELLS), BAR_CELLS));
    fprintf(stderr, ERASE_LINE "Decoding [%-*s] %3.0f%% of %.1f MiB, %.0f s left", BAR_CELLS, cells,
            share * 100, (double)bytes_in_all / (double)MIB, seconds / share - seconds);
}

void progress_bar_erase(struct progress_bar *bar)
{
    if (bar->is_showing)
        fputs(ERASE_LINE, stderr);
    bar->is_showing = false;
}
