/* terminal.h: output that stays text, whatever names and paths it quotes. */
#pragma once

#include <stdio.h>

/* Prints one line. Control characters in it, which a terminal would obey, are shown as \xNN. */
void terminal_line(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));
