/* containers.h: the two shapes that a name table's parts have. A zeroed one is empty. */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

/* Items of any size, found by their index. */
struct table_list {
    VEC(size_t) starts;
    struct buffer items;
};

/* Returns the item's index. */
size_t table_list_add(struct table_list *list, const void *item, size_t size);
/* Writes the list, and releases it. */
void table_list_finish(struct table_list *list, struct buffer *out);

struct block_start {
    uint64_t vaddr, offset;
};

/* Entries in order of address, in blocks that can each be read alone. */
struct table_sequence {
    size_t count;
    VEC(struct block_start) blocks;
    struct buffer entries;
};

/* Announces an entry, which the caller then adds to `entries`. True if it opens a block, and so
 * must not lean on the one before. */
bool table_sequence_next(struct table_sequence *sequence, uint64_t vaddr);
/* Writes the sequence, and releases it. */
void table_sequence_finish(struct table_sequence *sequence, struct buffer *out);
