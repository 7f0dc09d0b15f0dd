#include "base/printable.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static bool is_printable(uint32_t c)
{
    bool control = c < 0x20 || (c >= 0x7f && c <= 0x9f);
    bool layout = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    bool surrogate = c >= 0xd800 && c <= 0xdfff;
    return !control && !layout && !surrogate && c <= 0x10ffff;
}

/* The length of the printable character at `p`, or 0 if there is none (RFC 3629, section 3). */
static size_t character_length(const unsigned char *p)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = *p < 0x80 ? 1 : *p < 0xc0 ? 0 : *p < 0xe0 ? 2 : *p < 0xf0 ? 3 : 4;
    uint32_t c = length == 1 ? *p : *p & (0xffU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((p[i] & 0xc0) != 0x80)
            return 0;
        c = c << 6 | (p[i] & 0x3f);
    }
    return c >= smallest[length] && is_printable(c) ? length : 0;
}

void printable_copy(char *out, size_t capacity, const char *text)
{
    static const char ellipsis[] = "...";
    size_t used = 0, cut = 0;
    for (const unsigned char *p = (const unsigned char *)text; *p;) {
        size_t length = character_length(p), width = length ? length : strlen("\\xNN");
        if (used + sizeof ellipsis <= capacity)
            cut = used;
        if (used + width >= capacity) {
            memcpy(out + cut, ellipsis, sizeof ellipsis);
            return;
        }
        if (length)
            memcpy(out + used, p, length);
        else
            snprintf(out + used, width + 1, "\\x%02x", *p);
        used += width;
        p += length ? length : 1;
    }
    out[used] = 0;
}

void printable_add(struct buffer *out, const char *text)
{
    for (const unsigned char *p = (const unsigned char *)text; *p;) {
        const unsigned char *start = p;
        while (*p >= ' ' && *p <= '~')
            p++;
        p += *p ? character_length(p) : 0;
        if (p == start)
            buffer_printf(out, "\\x%02x", *p++);
        else
            buffer_add(out, start, (size_t)(p - start));
    }
}
