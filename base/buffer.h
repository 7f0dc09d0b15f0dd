/* buffer.h: growable bytes on the heap, written little-endian. A zeroed buffer is empty. */
#pragma once

#include "base/cursor.h"

struct buffer {
    uint8_t *data;
    size_t size, capacity;
};

/* Makes room for `size` more bytes. Afterwards `data` is not NULL. */
void buffer_reserve(struct buffer *b, size_t size);
void buffer_deinit(struct buffer *b);

/* Adds `size` bytes for the caller to fill. */
static inline uint8_t *buffer_extend(struct buffer *b, size_t size)
{
    if (size >= b->capacity - b->size || !b->data)
        buffer_reserve(b, size);
    b->size += size;
    return b->data + b->size - size;
}

static inline struct bytes buffer_bytes(const struct buffer *b)
{
    return (struct bytes){b->data, b->size};
}

static inline void buffer_add(struct buffer *b, const void *data, size_t size)
{
    if (size)
        memcpy(buffer_extend(b, size), data, size);
}

/* The low `size` bytes of `value`. */
static inline void buffer_uint(struct buffer *b, uint64_t value, size_t size)
{
    buffer_add(b, &value, size);
}

static inline void buffer_u8(struct buffer *b, uint64_t value)
{
    buffer_uint(b, value, 1);
}

static inline void buffer_u16(struct buffer *b, uint64_t value)
{
    buffer_uint(b, value, 2);
}

static inline void buffer_u32(struct buffer *b, uint64_t value)
{
    buffer_uint(b, value, 4);
}

static inline void buffer_u64(struct buffer *b, uint64_t value)
{
    buffer_uint(b, value, 8);
}

static inline void buffer_uleb(struct buffer *b, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        buffer_u8(b, value | 0x80);
    buffer_u8(b, value);
}

void buffer_sleb(struct buffer *b, int64_t value);
/* Appends `text` with its terminating zero. */
void buffer_string(struct buffer *b, const char *text);
/* Without one. */
void buffer_text(struct buffer *b, const char *text);
void buffer_printf(struct buffer *b, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* The contents as a C string, valid until the next write. */
const char *buffer_cstring(struct buffer *b);
/* Adds `fill` until the size is a multiple of `alignment`. */
void buffer_align(struct buffer *b, size_t alignment, uint8_t fill);
void buffer_patch_u32(struct buffer *b, size_t pos, uint64_t value);
