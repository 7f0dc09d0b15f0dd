#include "base/utf16.h"

#include "base/unicode.h"

struct bytes utf16_take(struct cursor *c)
{
    size_t size = 0, left = cursor_left(c);
    while (size + 2 <= left && (c->data[c->pos + size] | c->data[c->pos + size + 1]))
        size += 2;
    struct bytes units = cursor_bytes(c, size + 2);
    return (struct bytes){units.data, units.data ? size : 0};
}

void utf16_decode(struct bytes units, struct buffer *out)
{
    size_t count = units.size / 2, room = 3 * count + 1;
    buffer_reserve(out, room);
    out->size += utf16_to_utf8(units.data, count, (char *)out->data + out->size, room);
}

const char *utf16_read(struct cursor *c, struct buffer *out)
{
    out->size = 0;
    utf16_decode(utf16_take(c), out);
    return buffer_cstring(out);
}

void utf16_write(struct buffer *out, const char *text)
{
    size_t size = strlen(text);
    buffer_reserve(out, 2 * (size + 1));
    out->size += 2 * (utf16_from_utf8(text, size, out->data + out->size) + 1);
}
