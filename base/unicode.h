/* unicode.h: converts between UTF-8 and the runtime's strings. It needs only the C library, whose
 * own converters depend on the program's locale, or load modules.
 *
 * UTF-16 need not be aligned. What is ill-formed becomes U+FFFD. Both write a terminating zero, and
 * return the length without it. */
#pragma once

#include <stddef.h>

/* `out` has room for `length` + 1 units. */
size_t utf16_from_utf8(const char *text, size_t length, void *out);
/* Stops at a zero, and before the first character that does not fit in `size`, which is not 0. */
size_t utf16_to_utf8(const void *units, size_t count, char *out, size_t size);
