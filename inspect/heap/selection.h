/* selection.h: the types that a user means by a name. */
#pragma once

#include "inspect/heap/heap.h"

/* A flag for each kind, to be freed. An exact name wins over those that fit in part. If no object
 * has such a type, the result is NULL, and `out` says so and lists names that are alike. */
bool *selection_make(const struct heap *heap, const char *asked, struct buffer *out);
