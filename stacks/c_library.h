/* c_library.h: tells the C library's frames from others, so that stacks and profiles fold the same.
 */
#pragma once

#include "base/text.h"

/* Whether the module with this file name is the C library or its loader. glibc before 2.34 has
 * libc-2.31.so and a libpthread of its own, and musl is all in ld-musl-ARCH.so.1. */
static inline bool is_c_library(const char *file_name)
{
    return text_after(file_name, "libc.") || text_after(file_name, "libc-") ||
           text_after(file_name, "libpthread") || text_after(file_name, "ld-");
}

/* Whether a function may be part of how the C library starts a thread. `function` may be NULL. */
static inline bool may_start_thread(const char *function, const char *file_name)
{
    return is_c_library(file_name) || (function && text_equal(function, "_start"));
}
