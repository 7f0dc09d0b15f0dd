#include "eventpipe/utf16.h"

enum {
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    FIRST_PAIR = 0x10000,
    REPLACEMENT = 0xfffd
};

struct bytes utf16_take(struct cursor *c)
{
    size_t size = 0, left = cursor_left(c);
    while (size + 2 <= left && (c->data[c->pos + size] | c->data[c->pos + size + 1]))
        size += 2;
    struct bytes units = cursor_bytes(c, size + 2);
    return (struct bytes){units.data, units.data ? size : 0};
}

static void write_utf8(struct buffer *out, uint32_t code)
{
    unsigned rest = (code >= 0x80) + (code >= 0x800) + (code >= FIRST_PAIR);
    buffer_u8(out, (rest ? 0xff80U >> rest : 0) | code >> 6 * rest);
    while (rest--)
        buffer_u8(out, 0x80 | (code >> 6 * rest & 0x3f));
}

void utf16_decode(struct bytes units, struct buffer *out)
{
    for (struct cursor c = cursor_at(units, 0); cursor_left(&c) >= 2;) {
        uint32_t code = cursor_u16(&c);
        if ((code & 0xf800) == HIGH_SURROGATE) {
            struct cursor after = c;
            uint32_t low = cursor_u16(&after);
            bool is_pair = code < LOW_SURROGATE && (low & 0xfc00) == LOW_SURROGATE;
            code = is_pair ? FIRST_PAIR + ((code & 0x3ff) << 10 | (low & 0x3ff)) : REPLACEMENT;
            c = is_pair ? after : c;
        }
        write_utf8(out, code);
    }
}

const char *utf16_read(struct cursor *c, struct buffer *out)
{
    out->size = 0;
    utf16_decode(utf16_take(c), out);
    return buffer_cstring(out);
}

static uint32_t read_utf8(struct cursor *c)
{
    uint32_t code = cursor_u8(c);
    if (code < 0x80)
        return code;
    unsigned rest = (code >= 0xc0) + (code >= 0xe0) + (code >= 0xf0);
    code &= 0x3fU >> rest;
    for (unsigned i = 0; i < rest; i++) {
        if (!cursor_left(c) || (c->data[c->pos] & 0xc0) != 0x80)
            return REPLACEMENT;
        code = code << 6 | (cursor_u8(c) & 0x3f);
    }
    return rest && code >= 0x80 && code <= 0x10ffff ? code : REPLACEMENT;
}

void utf16_write_part(struct buffer *out, const char *text, size_t size)
{
    for (struct cursor c = {(const uint8_t *)text, 0, size}; cursor_left(&c);) {
        uint32_t code = read_utf8(&c);
        if (code >= FIRST_PAIR)
            buffer_u16(out, HIGH_SURROGATE | (code - FIRST_PAIR) >> 10);
        buffer_u16(out, code >= FIRST_PAIR ? LOW_SURROGATE | (code & 0x3ff) : code);
    }
    buffer_u16(out, 0);
}

void utf16_write(struct buffer *out, const char *text)
{
    utf16_write_part(out, text, strlen(text));
}
