/* rowsets.h: shared/rowset.h for the tool, which ends when memory runs out. */
#pragma once

#include "base/memory.h"
#include "profile/shared/rowset.h"

static inline uint32_t rowset_need(struct rowset *set, const void *key, size_t key_size,
                                   size_t row_size)
{
    uint32_t row = rowset_add(set, key, key_size, row_size);
    if (!row)
        memory_exhausted();
    return row;
}

static inline void *rowset_need_row(struct rowset *set, const void *key, size_t key_size,
                                    size_t row_size)
{
    return rowset_row(set, rowset_need(set, key, key_size, row_size));
}
