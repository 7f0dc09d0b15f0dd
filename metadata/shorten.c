#include "metadata/shorten.h"

#include <inttypes.h>
#include <xxhash.h>

enum { HASH_DIGITS = 12, MARK_SIZE = 3 + HASH_DIGITS };

static bool continues_character(uint8_t byte)
{
    return (byte & 0xc0) == 0x80;
}

void shorten(struct buffer *text, size_t start, size_t limit)
{
    static const char opening[] = "<([", closing[] = ">)]";
    if (text->size - start <= limit)
        return;
    uint64_t hash = XXH3_64bits(text->data + start, text->size - start) >> (64 - 4 * HASH_DIGITS);

    struct buffer unclosed = {0};
    size_t end = start;
    for (; end - start + unclosed.size + MARK_SIZE + 2 <= limit; end++) {
        const char *bracket = memchr(opening, text->data[end], sizeof opening - 1);
        if (bracket)
            buffer_u8(&unclosed, (uint8_t)closing[bracket - opening]);
        else if (unclosed.size && text->data[end] == unclosed.data[unclosed.size - 1])
            unclosed.size--;
    }
    while (end > start && continues_character(text->data[end]))
        end--;

    text->size = end;
    buffer_printf(text, "...%0*" PRIx64, HASH_DIGITS, hash);
    while (unclosed.size)
        buffer_u8(text, unclosed.data[--unclosed.size]);
    buffer_deinit(&unclosed);
}
