/* printable.h: text from an untrusted file, made safe for a terminal, a log and JSON alike. */
#pragma once

#include "base/buffer.h"

/* Copies `text` as valid UTF-8 on one line: control characters, line separators, changes of
 * writing direction and stray bytes become \xNN. Text that does not fit is cut between two
 * characters and ends in "...". `capacity` is at least 4. */
void printable_copy(char *out, size_t capacity, const char *text);
/* Appends the whole of `text` to a buffer, made printable in the same way. */
void printable_add(struct buffer *out, const char *text);
