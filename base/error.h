/* error.h: why an operation could not go on.
 *
 * A function that can fail returns false and fills the caller's `struct error`. The text is for
 * the user: it names the file, the cause and, where there is one, the way out. */
#pragma once

#include <stdbool.h>

enum error_kind { ERR_IO = 1, ERR_MALFORMED, ERR_UNSUPPORTED, ERR_MISMATCH };

struct error {
    enum error_kind kind;
    char text[2048];
};

void error_set(struct error *err, enum error_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Puts "`path`: " before the text, for layers that do not know which file they were given. */
void error_name_file(struct error *err, const char *path);

/* Both are always false, so that a caller can write `return fail(...)`. */
#define fail(...) (error_set(__VA_ARGS__), error_result())
#define fail_in(err, path) (error_name_file(err, path), error_result())

static inline bool error_result(void)
{
    return false;
}
