#include "base/unicode.h"

#include "base/cursor.h"

enum { REPLACEMENT = 0xfffd, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, PLANE_1 = 0x10000 };

/* The least character that needs so many continuation bytes. */
static const uint32_t least_of[] = {0, 0x80, 0x800, PLANE_1};

static bool is_surrogate(uint32_t c)
{
    return (c & ~0x7ffU) == HIGH_SURROGATE;
}

static uint32_t next_utf8(struct cursor *text)
{
    uint32_t c = cursor_u8(text);
    if (c < 0x80)
        return c;
    if (c < 0xc0 || c >= 0xf8)
        return REPLACEMENT;
    unsigned more = 1 + (c >= 0xe0) + (c >= 0xf0);
    c &= 0x3fU >> more;
    for (unsigned i = 0; i < more; i++) {
        if (!cursor_left(text) || (text->data[text->pos] & 0xc0) != 0x80)
            return REPLACEMENT;
        c = c << 6 | (cursor_u8(text) & 0x3f);
    }
    return c < least_of[more] || c > 0x10ffff || is_surrogate(c) ? REPLACEMENT : c;
}

static uint32_t next_utf16(struct cursor *units)
{
    uint32_t c = cursor_u16(units);
    if (!is_surrogate(c))
        return c;
    struct cursor ahead = *units;
    uint32_t low = cursor_u16(&ahead);
    if (c >= LOW_SURROGATE || !is_surrogate(low) || low < LOW_SURROGATE)
        return REPLACEMENT;
    *units = ahead;
    return PLANE_1 + ((c - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
}

static void put_unit(void *out, size_t index, uint32_t unit)
{
    memcpy((char *)out + 2 * index, &unit, 2);
}

size_t utf16_from_utf8(const char *text, size_t length, void *out)
{
    size_t count = 0;
    for (struct cursor in = {(const uint8_t *)text, 0, length}; cursor_left(&in);) {
        uint32_t c = next_utf8(&in);
        if (c >= PLANE_1) {
            put_unit(out, count++, HIGH_SURROGATE + ((c - PLANE_1) >> 10));
            c = LOW_SURROGATE + (c & 0x3ff);
        }
        put_unit(out, count++, c);
    }
    put_unit(out, count, 0);
    return count;
}

size_t utf16_to_utf8(const void *units, size_t count, char *out, size_t size)
{
    size_t length = 0;
    struct cursor in = {units, 0, 2 * count};
    for (uint32_t c; (c = next_utf16(&in));) {
        unsigned more = (c >= least_of[1]) + (c >= least_of[2]) + (c >= least_of[3]);
        if (length + more + 1 >= size)
            break;
        out[length++] = (char)(more ? 0xff80U >> more | c >> 6 * more : c);
        while (more--)
            out[length++] = (char)(0x80 | (c >> 6 * more & 0x3f));
    }
    out[length] = 0;
    return length;
}
