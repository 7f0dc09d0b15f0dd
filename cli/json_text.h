/* json_text.h: values for the commands' JSON output. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* Null for NULL. If the text is not UTF-8, as a path may not be, it is made printable. */
json_t *json_text(const char *text);
/* As a string, since many readers round numbers above 2^53. */
json_t *json_hex(uint64_t number);
