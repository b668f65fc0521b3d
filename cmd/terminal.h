// Standard error: messages and the progress bar. And what the terminal can show.
#pragma once

#include "base/notes.h"
#include "export/style.h"

/** Colour on a terminal unless NO_COLOR is set; block characters if the locale is UTF-8. */
struct style terminal_style(int fd);

/** Writes "etmscope: @kind: @text", safe for a terminal. @kind may be NULL. */
void terminal_say(const char *kind, const char *text);

/** Says each of @notes, and frees them. */
void terminal_say_all(const char *kind, note_list *notes);

/** A zeroed one never shows. */
struct progress_bar {
    bool is_enabled;
    bool is_showing;
    uint64_t start_ns;
    uint64_t next_draw_ns;
};

/** It appears only on a terminal, and only once the work has taken a while. */
struct progress_bar progress_bar_start(void);

/** A progress_fn, whose context is the bar. */
void progress_bar_update(void *context, uint64_t bytes_done, uint64_t bytes_in_all);

void progress_bar_erase(struct progress_bar *bar);
