/* gaps.h: says what is missing from a heap, and what that does to a report. */
#pragma once

#include "inspect/heap/heap.h"

/* Adds a line for each gap, and returns whether there is one. */
bool gaps_print(const struct heap *heap, uint64_t broken_references, struct buffer *out);
