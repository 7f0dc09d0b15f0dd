#include "cli/json_text.h"

#include <inttypes.h>

#include "base/printable.h"

json_t *json_text(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    if (string)
        return string;
    struct buffer printable = {0};
    printable_add(&printable, text);
    string = json_string(buffer_cstring(&printable));
    buffer_deinit(&printable);
    return string;
}

json_t *json_hex(uint64_t number)
{
    return json_sprintf("0x%" PRIx64, number);
}
