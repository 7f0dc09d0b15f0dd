#include "inspect/strings.h"

#include "base/utf16.h"
#include "inspect/facts.h"

enum { REPLACEMENT_CHARACTER = 0xfffd };

const char *object_string(struct target *target, uint64_t object, struct arena *arena)
{
    if (!fact_is_instance(target, CLR_STRING, object))
        return NULL;
    struct target_value string = fact_at(target, CLR_STRING, object);
    struct target_value first = fact_field(target, string, CLR_STRING_TEXT);
    uint64_t length;
    if (!first.layout || !fact_read(target, string, CLR_STRING_LENGTH, &length) ||
        length > INT32_MAX)
        return NULL;
    uint16_t units[STRING_LENGTH_LIMIT];
    size_t count = length < STRING_LENGTH_LIMIT ? length : STRING_LENGTH_LIMIT;
    if (!target_read(target, first.address, units, 2 * count))
        return NULL;
    for (size_t i = 0; i < count; i++)
        units[i] = units[i] ? units[i] : REPLACEMENT_CHARACTER;
    struct buffer text = {0};
    utf16_decode((struct bytes){(const uint8_t *)units, 2 * count}, &text);
    buffer_text(&text, count < length ? "..." : "");
    const char *copy = arena_strdup(arena, buffer_cstring(&text));
    buffer_deinit(&text);
    return copy;
}
