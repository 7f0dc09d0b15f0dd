/* utf16.h: the strings of nettrace 4, of the runtime's events and of the diagnostics protocol. */
#pragma once

#include "base/buffer.h"

/* The code units before the next zero one, which is passed too. */
struct bytes utf16_take(struct cursor *c);
/* Appends them as UTF-8. A lone surrogate becomes U+FFFD. */
void utf16_decode(struct bytes units, struct buffer *out);
/* Both of the above, replacing what `out` held. */
const char *utf16_read(struct cursor *c, struct buffer *out);
/* Appends UTF-8 text, and a zero. A stray byte becomes U+FFFD. */
void utf16_write(struct buffer *out, const char *text);
