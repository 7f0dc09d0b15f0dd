/* terminal.h: output that stays text, whatever names and paths it quotes, and its colours. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Prints one line. Control characters in it, which a terminal would obey, are shown as \xNN. */
void terminal_line(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Whether the stream is a terminal that obeys escape sequences. */
bool terminal_is_capable(FILE *stream);

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_FAINT, STYLE_GOOD, STYLE_WARNING, STYLE_BAD };

/* Prints our own text, in the style if the stream is such a terminal and NO_COLOR is not set. */
void terminal_styled(FILE *stream, enum style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
