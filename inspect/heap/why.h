/* why.h: the report of what keeps an object, or the objects of a type, alive.
 *
 * The heap must have its graph and slots. Both functions are false if there is no such object;
 * `out` then says so. */
#pragma once

#include "inspect/heap/heap.h"

/* The shortest path from each root that leads to the object which holds `address`. */
bool why_object(const struct heap *heap, uint64_t address, size_t top, struct buffer *out);
/* The shortest path to each instance, with those that take the same way counted together. */
bool why_type(const struct heap *heap, const char *type, size_t top, struct buffer *out);

#define CONSERVATIVE_NOTE                                                                          \
    "Conservative: a word there points into the object, but it may be stale or no reference."
