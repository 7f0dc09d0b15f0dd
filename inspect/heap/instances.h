/* instances.h: the report that lists the objects of a type. */
#pragma once

#include "inspect/heap/census.h"

/* Lists the `top` objects of a type. False if the type has none; `out` then says so. */
bool instances_print(const struct heap *heap, const struct census *census, const char *type,
                     size_t top, struct buffer *out);
