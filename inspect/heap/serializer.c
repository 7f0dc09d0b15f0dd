#include "inspect/heap/serializer.h"

#include "base/printable.h"

enum tag { NULL_REFERENCE = 1, BEGIN_OBJECT = 4, END_OBJECT = 6, BYTE = 8, STRING = 13 };

void serializer_begin(struct buffer *out)
{
    serializer_string(out, "!FastSerialization.1");
}

/* An empty table of forward references, a trailer that points at it, and a pointer to that. */
void serializer_end(struct buffer *out, uint64_t position)
{
    buffer_u8(out, END_OBJECT);
    buffer_u32(out, 0);
    buffer_u32(out, position + 1);
    buffer_u32(out, position + 5);
}

/* An object starts with its class, which is an object whose own class is null. */
void serializer_begin_object(struct buffer *out, const char *class, uint32_t version,
                             uint32_t oldest_reader)
{
    buffer_u8(out, BEGIN_OBJECT);
    buffer_u8(out, BEGIN_OBJECT);
    serializer_null(out);
    buffer_u32(out, version);
    buffer_u32(out, oldest_reader);
    serializer_string(out, class);
    serializer_end_object(out);
}

void serializer_end_object(struct buffer *out)
{
    buffer_u8(out, END_OBJECT);
}

void serializer_null(struct buffer *out)
{
    buffer_u8(out, NULL_REFERENCE);
}

static void add_surrogate(struct buffer *out, uint32_t unit)
{
    buffer_u8(out, 0xe0 | unit >> 12);
    buffer_u8(out, 0x80 | (unit >> 6 & 0x3f));
    buffer_u8(out, 0x80 | (unit & 0x3f));
}

/* The count is of UTF-16 units, and each is encoded by itself, as in CESU-8. */
void serializer_string(struct buffer *out, const char *text)
{
    size_t count_pos = out->size, count = 0;
    buffer_u32(out, UINT32_MAX);
    if (!text)
        return;
    struct buffer valid = {0};
    printable_add(&valid, text);
    for (const uint8_t *at = (const uint8_t *)buffer_cstring(&valid); *at; at++) {
        if (*at < 0xf0) {
            buffer_u8(out, *at);
            count += (*at & 0xc0) != 0x80;
            continue;
        }
        uint32_t point = *at & 7;
        for (int i = 0; i < 3; i++)
            point = point << 6 | (*++at & 0x3f);
        add_surrogate(out, 0xd800 | (point - 0x10000) >> 10);
        add_surrogate(out, 0xdc00 | (point & 0x3ff));
        count += 2;
    }
    buffer_patch_u32(out, count_pos, count);
    buffer_deinit(&valid);
}

void serializer_tagged_bool(struct buffer *out, bool value)
{
    buffer_u8(out, BYTE);
    buffer_u8(out, value);
}

void serializer_tagged_string(struct buffer *out, const char *text)
{
    buffer_u8(out, STRING);
    serializer_string(out, text);
}

void serializer_compressed(struct buffer *out, int32_t value)
{
    int shift = 0;
    while (value >> shift < -64 || value >> shift >= 64)
        shift += 7;
    for (; shift; shift -= 7)
        buffer_u8(out, 0x80 | (value >> shift & 0x7f));
    buffer_u8(out, value & 0x7f);
}
