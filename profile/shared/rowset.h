/* rowset.h: rows on the heap, found by key or by number. A zeroed set is empty.
 *
 * A row begins with a copy of its key, so a key must have no padding. Rows are numbered from 1 in
 * the order in which they were added, and an addition may move them all. Running out of memory
 * fails that one addition, and leaves the set as it was. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rowset {
    uint64_t *words; /* each row, after a word with its key's size and hash */
    size_t word_count, word_capacity;
    uint32_t *starts; /* of each row in `words` */
    uint32_t *slots;  /* row numbers by hash, at most half full */
    uint32_t count, slot_count;
};

/* The number of the row with that key, which is added, with its rest zeroed, if it is new. Zero if
 * there is no memory. */
uint32_t rowset_add(struct rowset *set, const void *key, size_t key_size, size_t row_size);
/* Zero if there is no such row. */
uint32_t rowset_find(const struct rowset *set, const void *key, size_t key_size);
size_t rowset_memory(const struct rowset *set);
void rowset_deinit(struct rowset *set);

static inline void *rowset_row(const struct rowset *set, uint32_t row)
{
    return set->words + set->starts[row];
}

/* As rowset_add and rowset_find, but giving the row itself, or NULL. */
void *rowset_add_row(struct rowset *set, const void *key, size_t key_size, size_t row_size);
void *rowset_find_row(const struct rowset *set, const void *key, size_t key_size);

/* Declares `item` as a pointer to each row in turn. */
#define rowset_each(type, item, set)                                                               \
    for (type * item, *item##_once = (type *)(set); item##_once; item##_once = NULL)               \
        for (uint32_t item##_row = 1;                                                              \
             item##_row <= (set)->count && (item = rowset_row(set, item##_row)); item##_row++)
