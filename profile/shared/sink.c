#include "profile/shared/sink.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { DRAIN_SIZE = 1 << 16 };

static bool make_room(struct sink *sink, size_t size)
{
    if (sink->size >= DRAIN_SIZE && !sink_flush(sink))
        return false;
    if (size <= sink->capacity - sink->size)
        return true;
    size_t capacity = (sink->size + size) * 2 + 64;
    uint8_t *data = realloc(sink->data, capacity);
    if (!data)
        return false;
    sink->data = data;
    sink->capacity = capacity;
    return true;
}

void sink_add(struct sink *sink, const void *data, size_t size)
{
    if (sink->failed || !size)
        return;
    if (size > sink->capacity - sink->size && !make_room(sink, size)) {
        sink->failed = true;
        return;
    }
    memcpy(sink->data + sink->size, data, size);
    sink->size += size;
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
    uint8_t bytes[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (uint8_t)(value | 0x80);
    bytes[size++] = (uint8_t)value;
    sink_add(sink, bytes, size);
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

void sink_deinit(struct sink *sink)
{
    free(sink->data);
    *sink = (struct sink){0};
}
