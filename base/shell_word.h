// Paths in commands that we suggest, so that pasting one into a shell runs nothing else.
#pragma once

/**
 * @path as one word that is no option, quoted if it must be. Unprintable bytes become escapes
 * within $'...'. The caller frees it; NULL if there is no memory.
 */
char *shell_word_for_path(const char *path);
