/* memory.h: a made-up process, whose only writable memory is a part of the input. */
#pragma once

#include "base/cursor.h"

enum { MEMORY_START = 0x1000000 };

/* For a `struct address_space` whose context is a `struct bytes`. */
static inline bool memory_read(void *context, uint64_t address, void *out, size_t size)
{
    struct cursor c = cursor_at(*(const struct bytes *)context, address - MEMORY_START);
    const uint8_t *start = cursor_take(&c, size);
    return start && memcpy(out, start, size);
}
