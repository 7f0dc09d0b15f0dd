/* json_text.h: makes jansson values from text that we do not trust.
 *
 * jansson refuses a string that is not valid UTF-8, and a path or a damaged name may not be. These
 * functions are inline so that only their users link jansson. */
#pragma once

#include <inttypes.h>
#include <jansson.h>

#include "base/printable.h"

/* The text as a terminal would show it: control characters and stray bytes become \xNN. */
static inline json_t *json_printable(const char *text)
{
    struct buffer printable = {0};
    printable_add(&printable, text);
    json_t *string = json_string(buffer_cstring(&printable));
    buffer_deinit(&printable);
    return string;
}

/* The text as it is if it is valid UTF-8, and else made printable. NULL gives JSON's null. */
static inline json_t *json_text(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    return string ? string : json_printable(text);
}

/* The number as a string, since many readers round numbers above 2^53. */
static inline json_t *json_hex(uint64_t number)
{
    return json_sprintf("0x%" PRIx64, number);
}
