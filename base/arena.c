#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { BLOCK_SIZE = 128 * 1024, LARGEST_BLOCK_SIZE = 32 << 20, ALIGNMENT = 8 };

/* What is larger gets its own block, so that the current one is not wasted. For a fuzzer everything
 * does, so that ASan guards each end. */
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
enum { LARGEST_SHARED = 0 };
#else
enum { LARGEST_SHARED = BLOCK_SIZE / 8 };
#endif

struct arena_block {
    struct arena_block *older;
    uint64_t data[];
};

static char *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = memory_zeroed(1, sizeof *block + size);
    block->older = arena->newest;
    arena->newest = block;
    return (char *)block->data;
}

static void *take(struct arena *arena, size_t size, size_t alignment)
{
    if (size > LARGEST_SHARED)
        return add_block(arena, size);

    size_t padding = -(uintptr_t)arena->next & (alignment - 1);
    if (!arena->next || size + padding > arena->left) {
        if (arena->block_size < LARGEST_BLOCK_SIZE)
            arena->block_size = arena->next ? 2 * arena->block_size : BLOCK_SIZE;
        arena->next = add_block(arena, arena->block_size);
        arena->left = arena->block_size;
        padding = 0;
    }
    char *start = arena->next + padding;
    arena->next = start + size;
    arena->left -= size + padding;
    return start;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > SIZE_MAX / 2)
        memory_exhausted();
    return take(arena, total, size == 1 ? 1 : ALIGNMENT);
}

void *arena_copy(struct arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_alloc(arena, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    char *copy = take(arena, length + 1, 1);
    return length ? memcpy(copy, text, length) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    char small[512];
    va_list args;
    va_start(args, format);
    int length = vsnprintf(small, sizeof small, format, args);
    va_end(args);
    if (length < 0)
        memory_exhausted();
    if ((size_t)length < sizeof small)
        return arena_strndup(arena, small, (size_t)length);

    char *text = take(arena, (size_t)length + 1, 1);
    va_start(args, format);
    vsnprintf(text, (size_t)length + 1, format, args);
    va_end(args);
    return text;
}

void arena_reset(struct arena *arena)
{
    size_t used = BLOCK_SIZE - arena->left;
    if (!arena->next || arena->newest->older) {
        arena_deinit(arena);
        return;
    }
    arena->next = memset(arena->next - used, 0, used);
    arena->left = BLOCK_SIZE;
}

void arena_adopt(struct arena *arena, struct arena *other)
{
    struct arena_block **end = &other->newest;
    while (*end)
        end = &(*end)->older;
    *end = arena->newest;
    arena->newest = other->newest;
    *other = (struct arena){0};
}

void arena_deinit(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    *arena = (struct arena){0};
}

char *arena_hex(struct arena *arena, struct bytes bytes)
{
    char *text = arena_alloc(arena, 2 * bytes.size + 1, 1);
    for (size_t i = 0; i < bytes.size; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes.data[i]);
    return text;
}
