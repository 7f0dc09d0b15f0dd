/* print.h: the lines and numbers of heap reports. */
#pragma once

#include "base/buffer.h"

/* Adds one line. Whatever it quotes from the program stays text on a terminal. */
void print_line(struct buffer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A number as text. It lives for one expression: print_line(out, "%s", figure(size).text). */
struct figure {
    char text[64];
};

/* "1,234,567" */
struct figure figure(uint64_t number);
/* "+1,234", "-5" or "0" */
struct figure figure_change(uint64_t before, uint64_t after);
/* "1 object", "2,000 objects" */
struct figure figure_of(uint64_t number, const char *noun);

/* Says how many of `total` things were left out, if more than `top` are there. */
void print_rest(struct buffer *out, size_t total, size_t top, const char *things);
