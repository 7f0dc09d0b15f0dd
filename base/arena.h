/* arena.h: zeroed memory that is freed in one call. A zeroed arena is ready for use. */
#pragma once

#include "base/cursor.h"

struct arena {
    struct arena_block *newest;
    char *next;
    size_t left, block_size;
};

void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Two lower-case digits for each byte. */
char *arena_hex(struct arena *arena, struct bytes bytes);
/* Frees what was allocated, but keeps one block for what comes next. */
void arena_reset(struct arena *arena);
/* Makes `arena` the owner of all that `other` holds, and leaves that empty. */
void arena_adopt(struct arena *arena, struct arena *other);
void arena_deinit(struct arena *arena);

#define arena_new(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define arena_array(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
