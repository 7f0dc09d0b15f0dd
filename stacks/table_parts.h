/* table_parts.h: reads the two shapes that a name table's parts have. Private to its readers. */
#pragma once

#include "base/cursor.h"
#include "base/search.h"
#include "stacks/table_format.h"

static inline uint32_t u32_at(struct bytes part, uint64_t index)
{
    uint32_t value = 0;
    if (index < part.size / 4)
        memcpy(&value, part.data + index * 4, 4);
    return value;
}

/* A list is a count, the offset of each item and of their end, and the items. */
static inline struct bytes list_item(struct bytes list, uint64_t index)
{
    if (index >= u32_at(list, 0))
        return (struct bytes){0};
    uint32_t start = u32_at(list, index + 1);
    struct cursor c = cursor_at(list, start);
    return cursor_bytes(&c, u32_at(list, index + 2) - start);
}

static inline const char *list_string(struct bytes list, uint64_t index)
{
    struct cursor c = cursor_at(list_item(list, index), 0);
    return cursor_string(&c);
}

/* A sequence is a count, the first address and the offset of each block, and the blocks. An entry
 * is read by way of those before it in its block. */
struct table_block {
    struct cursor c;
    uint64_t vaddr;
    uint32_t first, count;
};

static inline uint32_t sequence_length(struct bytes sequence)
{
    uint32_t length = u32_at(sequence, 0);
    return length <= sequence.size ? length : 0; /* an entry takes a byte at least */
}

static inline struct table_block block_holding(struct bytes sequence, uint32_t index)
{
    uint32_t number = index / TABLE_BLOCK_LENGTH, first = number * TABLE_BLOCK_LENGTH;
    uint32_t length = sequence_length(sequence), left = index < length ? length - first : 0;
    return (struct table_block){cursor_at(sequence, u32_at(sequence, 2 * (uint64_t)number + 2)),
                                u32_at(sequence, 2 * (uint64_t)number + 1), first,
                                left < TABLE_BLOCK_LENGTH ? left : TABLE_BLOCK_LENGTH};
}

/* The last block that starts at or before `vaddr`; empty if there is none. */
static inline struct table_block block_at(struct bytes sequence, uint64_t vaddr)
{
    size_t count =
        ((size_t)sequence_length(sequence) + TABLE_BLOCK_LENGTH - 1) / TABLE_BLOCK_LENGTH;
    size_t next = first_index(i, count, u32_at(sequence, 2 * i + 1) > vaddr);
    return next ? block_holding(sequence, (uint32_t)(next - 1) * TABLE_BLOCK_LENGTH)
                : (struct table_block){0};
}
