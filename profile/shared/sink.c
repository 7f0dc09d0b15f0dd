#include "profile/shared/sink.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/unicode.h"

enum { DRAIN_SIZE = 1 << 16, LEAST_SPARE_ROOM = 256, VARINT_SIZE_LIMIT = 10 };

/* Only what is there already is doubled, not the new write: the agent's queue of finished blocks
 * is limited by their capacity. */
__attribute__((noinline)) static bool grow(struct sink *sink, size_t size)
{
    if (sink->size >= DRAIN_SIZE && !sink_flush(sink))
        return false;
    if (size <= sink->capacity - sink->size)
        return true;
    size_t capacity = 2 * sink->size + size + LEAST_SPARE_ROOM;
    uint8_t *data = realloc(sink->data, capacity);
    if (!data) {
        sink->failed = true;
        return false;
    }
    sink->data = data;
    sink->capacity = capacity;
    return true;
}

/* Makes room for `size` more bytes. False if the sink has failed. */
static bool reserve(struct sink *sink, size_t size)
{
    return !sink->failed && (size <= sink->capacity - sink->size || grow(sink, size));
}

/* Inlined, so that a number of a known size costs one store. */
static inline void append(struct sink *sink, const void *data, size_t size)
{
    if (size && reserve(sink, size)) {
        memcpy(sink->data + sink->size, data, size);
        sink->size += size;
    }
}

void sink_add(struct sink *sink, const void *data, size_t size)
{
    append(sink, data, size);
}

void sink_u8(struct sink *sink, uint64_t value)
{
    append(sink, &value, 1);
}

void sink_u16(struct sink *sink, uint64_t value)
{
    append(sink, &value, 2);
}

void sink_u32(struct sink *sink, uint64_t value)
{
    append(sink, &value, 4);
}

void sink_u64(struct sink *sink, uint64_t value)
{
    append(sink, &value, 8);
}

void sink_patch(struct sink *sink, size_t pos, uint64_t value, size_t size)
{
    if (!sink->failed)
        memcpy(sink->data + pos, &value, size);
}

void sink_utf16_part(struct sink *sink, const char *text, size_t length)
{
    if (reserve(sink, 2 * (length + 1)))
        sink->size += 2 * (utf16_from_utf8(text, length, sink->data + sink->size) + 1);
}

void sink_utf16(struct sink *sink, const char *text)
{
    sink_utf16_part(sink, text, strlen(text));
}

void sink_text(struct sink *sink, const char *text)
{
    sink_add(sink, text, strlen(text));
}

void sink_decimal(struct sink *sink, uint64_t value)
{
    char digits[20], *end = digits + sizeof digits, *start = end;
    do
        *--start = (char)('0' + value % 10);
    while (value /= 10);
    sink_add(sink, start, (size_t)(end - start));
}

void sink_varint(struct sink *sink, uint64_t value)
{
    if (!reserve(sink, VARINT_SIZE_LIMIT))
        return;
    uint8_t *next = sink->data + sink->size;
    for (; value >= 0x80; value >>= 7)
        *next++ = (uint8_t)(value | 0x80);
    *next++ = (uint8_t)value;
    sink->size = (size_t)(next - sink->data);
}

void sink_hex(struct sink *sink, struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        sink_printf(sink, "%02x", bytes.data[i]);
}

void sink_printf(struct sink *sink, const char *format, ...)
{
    char text[256] = "";
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    sink_text(sink, text);
}

static bool needs_escape(char c)
{
    return (unsigned char)c < 0x20 || c == '"' || c == '\\' || c == '<';
}

void sink_json_text(struct sink *sink, const char *text)
{
    while (*text) {
        size_t plain = 0;
        while (!needs_escape(text[plain]))
            plain++;
        sink_add(sink, text, plain);
        text += plain;
        if (*text)
            sink_printf(sink, "\\u%04x", *text++);
    }
}

void sink_json_string(struct sink *sink, const char *text)
{
    sink_text(sink, "\"");
    sink_json_text(sink, text);
    sink_text(sink, "\"");
}

bool sink_flush(struct sink *sink)
{
    if (sink->drain && !sink->failed) {
        sink->failed = !sink->drain(sink->context, sink_bytes(sink));
        sink->size = 0;
    }
    return !sink->failed;
}

void sink_clear(struct sink *sink)
{
    sink->size = 0;
    sink->failed = false;
}

void sink_deinit(struct sink *sink)
{
    free(sink->data);
    *sink = (struct sink){0};
}
