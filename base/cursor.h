/* cursor.h: bounded little-endian reads from borrowed bytes.
 *
 * Failure sticks, and reads then yield zero, so check `failed` once per record and in every loop
 * condition. The position stays where the failed read began, for the message. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bytes {
    const uint8_t *data;
    size_t size;
};

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

struct cursor {
    const uint8_t *data;
    size_t pos, end; /* pos <= end */
    bool failed;
};

static inline struct cursor cursor_at(struct bytes bytes, uint64_t pos)
{
    bool outside = pos > bytes.size;
    return (struct cursor){bytes.data, outside ? bytes.size : (size_t)pos, bytes.size, outside};
}

static inline size_t cursor_left(const struct cursor *c)
{
    return c->failed ? 0 : c->end - c->pos;
}

static inline const uint8_t *cursor_take(struct cursor *c, uint64_t size)
{
    if (c->failed || size > c->end - c->pos) { /* subtract: pos + size could wrap */
        c->failed = true;
        return NULL;
    }
    c->pos += (size_t)size;
    return c->data ? c->data + c->pos - size : NULL;
}

static inline struct bytes cursor_bytes(struct cursor *c, uint64_t size)
{
    const uint8_t *start = cursor_take(c, size);
    return (struct bytes){start, start ? (size_t)size : 0};
}

/* A cursor over the next `size` bytes. Its positions still count from the start of the data. */
static inline struct cursor cursor_sub(struct cursor *c, uint64_t size)
{
    size_t start = c->pos;
    cursor_take(c, size);
    return (struct cursor){c->data, start, c->pos, c->failed};
}

/* An unsigned number of at most 8 bytes. */
static inline uint64_t cursor_uint(struct cursor *c, size_t size)
{
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the host must be little-endian");
    uint64_t value = 0;
    const uint8_t *start = cursor_take(c, size <= sizeof value ? size : UINT64_MAX);
    if (start)
        memcpy(&value, start, size);
    return value;
}

/* A signed number of 1 to 8 bytes. */
static inline int64_t cursor_int(struct cursor *c, size_t size)
{
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    return (int64_t)((cursor_uint(c, size) ^ sign) - sign);
}

static inline uint8_t cursor_u8(struct cursor *c)
{
    return (uint8_t)cursor_uint(c, 1);
}

static inline uint16_t cursor_u16(struct cursor *c)
{
    return (uint16_t)cursor_uint(c, 2);
}

static inline uint32_t cursor_u32(struct cursor *c)
{
    return (uint32_t)cursor_uint(c, 4);
}

static inline uint64_t cursor_u64(struct cursor *c)
{
    return cursor_uint(c, 8);
}

static inline uint64_t cursor_leb(struct cursor *c, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && !c->failed;) {
        uint8_t byte = cursor_u8(c);
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
        if (byte & 0x80)
            continue;
        if (is_signed && shift < 64 && (byte & 0x40))
            value |= UINT64_MAX << shift;
        return c->failed ? 0 : value;
    }
    c->failed = true;
    return 0;
}

static inline uint64_t cursor_uleb(struct cursor *c)
{
    return cursor_leb(c, false);
}

static inline int64_t cursor_sleb(struct cursor *c)
{
    return (int64_t)cursor_leb(c, true);
}

/* A zero-terminated string; "" on failure. */
static inline const char *cursor_string(struct cursor *c)
{
    size_t left = cursor_left(c);
    size_t length = left ? strnlen((const char *)c->data + c->pos, left) : 0;
    const uint8_t *start = cursor_take(c, length + 1);
    return start ? (const char *)start : "";
}
