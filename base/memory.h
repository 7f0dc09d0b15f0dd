/* memory.h: heap allocation that does not fail.
 *
 * When memory runs out the process ends with a message and exit code 2. That loses nothing,
 * because output is staged (see staged.h), and it spares every caller a check. A count taken from
 * an input must still be compared with the bytes left before it is used to allocate. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Both give memory for free(), never NULL. */
void *memory_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

/* From now on the process gives large blocks back to the system as they are freed. By itself glibc
 * stops doing that once it has seen a few. */
void memory_return_promptly(void);

_Noreturn void memory_exhausted(void);
/* Formats like vprintf, into a string that the caller frees. */
char *memory_vformat(const char *format, va_list args) __attribute__((format(printf, 1, 0)));
