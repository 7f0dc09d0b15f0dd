/* text.h: small questions about strings and paths. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/arena.h"

static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

/* What follows `prefix` in `text`, or NULL if it starts otherwise. */
__attribute__((nonnull)) static inline const char *text_after(const char *text, const char *prefix)
{
    for (; *prefix; prefix++, text++)
        if (*text != *prefix)
            return NULL;
    return text;
}

static inline bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && text_equal(text + length - tail, suffix);
}

static inline const char *path_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The path of `name` in the folder that holds `path`. */
static inline const char *path_beside(struct arena *arena, const char *path, const char *name)
{
    return arena_printf(arena, "%.*s%s", (int)(path_file_name(path) - path), path, name);
}
