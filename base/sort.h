/* sort.h: a stable sort in linear time, for long arrays of items that begin with a uint64_t. */
#pragma once

#include <stddef.h>

void sort_by_key(void *items, size_t count, size_t item_size);

#define vec_sort_by_key(vec) sort_by_key((vec)->items, (vec)->count, sizeof *(vec)->items)
