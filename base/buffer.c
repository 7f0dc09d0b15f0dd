#include "base/buffer.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"

void buffer_reserve(struct buffer *b, size_t size)
{
    if (size > SIZE_MAX / 4 - b->size)
        memory_exhausted();
    size_t needed = b->size + size + 1; /* one spare, for buffer_cstring */
    if (b->data && needed <= b->capacity)
        return;
    b->capacity = needed > b->capacity * 2 ? needed + 64 : b->capacity * 2;
    b->data = memory_resize(b->data, b->capacity, 1);
}

void buffer_deinit(struct buffer *b)
{
    free(b->data);
    *b = (struct buffer){0};
}

void buffer_sleb(struct buffer *b, int64_t value)
{
    for (; value < -0x40 || value >= 0x40; value >>= 7)
        buffer_u8(b, (uint64_t)value | 0x80);
    buffer_u8(b, (uint64_t)value & 0x7f);
}

void buffer_string(struct buffer *b, const char *text)
{
    buffer_add(b, text, strlen(text) + 1);
}

void buffer_text(struct buffer *b, const char *text)
{
    buffer_add(b, text, strlen(text));
}

void buffer_printf(struct buffer *b, const char *format, ...)
{
    for (size_t room = 128;;) {
        buffer_reserve(b, room);
        va_list args;
        va_start(args, format);
        int length = vsnprintf((char *)b->data + b->size, room + 1, format, args);
        va_end(args);
        if (length < 0)
            memory_exhausted();
        if ((size_t)length <= room) {
            b->size += (size_t)length;
            return;
        }
        room = (size_t)length;
    }
}

const char *buffer_cstring(struct buffer *b)
{
    buffer_reserve(b, 0);
    b->data[b->size] = 0;
    return (const char *)b->data;
}

void buffer_align(struct buffer *b, size_t alignment, uint8_t fill)
{
    while (b->size % alignment)
        buffer_u8(b, fill);
}

void buffer_patch_u32(struct buffer *b, size_t pos, uint64_t value)
{
    assert(pos + 4 <= b->size);
    memcpy(b->data + pos, &value, 4);
}
