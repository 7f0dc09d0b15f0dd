/* paragraph.h: ASCII text, broken into lines between its words. */
#pragma once

#include "base/buffer.h"

enum { PARAGRAPH_TERMINAL_WIDTH = 80, PARAGRAPH_PAGE_WIDTH = 96 };

/* Adds whole lines, each indented. A line end in the text is kept. */
void paragraph_add(struct buffer *out, const char *text, size_t indent, size_t width);
/* A row of a table for a terminal: the label, and from `column` on the text. */
void paragraph_add_row(struct buffer *out, const char *label, size_t column, const char *text);
