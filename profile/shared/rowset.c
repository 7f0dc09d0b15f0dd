#include "profile/shared/rowset.h"

#include <stdlib.h>
#include <string.h>

enum { ROW_LIMIT = 1 << 30 };

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U; /* 2^64 / golden ratio */
    return hash ^ hash >> 29;
}

/* The word before a row: the hash above, the key's size below. */
static uint64_t label_of(const uint8_t *key, size_t size)
{
    uint64_t hash = size, word;
    size_t done = 0;
    for (; size - done >= sizeof word; done += sizeof word) {
        memcpy(&word, key + done, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; done < size; done++)
        word = word << 8 | key[done];
    return (mix(mix(hash, word), 0) & ~(uint64_t)UINT32_MAX) | (uint32_t)size;
}

static uint64_t label_at(const struct rowset *set, uint32_t row)
{
    return set->words[set->starts[row] - 1];
}

static uint32_t *probe(const struct rowset *set, const void *key, uint64_t label)
{
    for (uint64_t i = label >> 32;; i++) {
        uint32_t *slot = &set->slots[i & (set->slot_count - 1)];
        if (!*slot || (label_at(set, *slot) == label &&
                       memcmp(rowset_row(set, *slot), key, (uint32_t)label) == 0))
            return slot;
    }
}

static bool grow_index(struct rowset *set)
{
    uint32_t slot_count = set->slot_count ? set->slot_count * 2 : 16;
    uint32_t *starts = realloc(set->starts, (slot_count / 2 + 1) * sizeof *starts);
    if (!starts)
        return false;
    set->starts = starts;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    free(set->slots);
    set->slots = slots;
    set->slot_count = slot_count;
    for (uint32_t row = 1; row <= set->count; row++)
        *probe(set, rowset_row(set, row), label_at(set, row)) = row;
    return true;
}

static bool reserve_words(struct rowset *set, size_t count)
{
    size_t needed = set->word_count + count;
    if (needed <= set->word_capacity)
        return true;
    size_t capacity = needed + needed / 2 + 32;
    uint64_t *words = needed < UINT32_MAX ? realloc(set->words, capacity * sizeof *words) : NULL;
    if (!words)
        return false;
    set->words = words;
    set->word_capacity = capacity;
    return true;
}

uint32_t rowset_add(struct rowset *set, const void *key, size_t key_size, size_t row_size)
{
    uint64_t label = label_of(key, key_size);
    uint32_t row = set->count ? *probe(set, key, label) : 0;
    if (row)
        return row;

    size_t word_count = (row_size + 7) / 8;
    if (set->count == ROW_LIMIT || !reserve_words(set, 1 + word_count) ||
        (set->count == set->slot_count / 2 && !grow_index(set)))
        return 0;
    row = ++set->count;
    set->words[set->word_count] = label;
    set->starts[row] = (uint32_t)set->word_count + 1;
    set->word_count += 1 + word_count;
    memset(rowset_row(set, row), 0, word_count * 8);
    memcpy(rowset_row(set, row), key, key_size);
    *probe(set, key, label) = row;
    return row;
}

uint32_t rowset_find(const struct rowset *set, const void *key, size_t key_size)
{
    return set->count ? *probe(set, key, label_of(key, key_size)) : 0;
}

void *rowset_add_row(struct rowset *set, const void *key, size_t key_size, size_t row_size)
{
    uint32_t row = rowset_add(set, key, key_size, row_size);
    return row ? rowset_row(set, row) : NULL;
}

void *rowset_find_row(const struct rowset *set, const void *key, size_t key_size)
{
    uint32_t row = rowset_find(set, key, key_size);
    return row ? rowset_row(set, row) : NULL;
}

size_t rowset_memory(const struct rowset *set)
{
    return set->word_capacity * sizeof *set->words + set->slot_count / 2 * sizeof *set->starts +
           set->slot_count * sizeof *set->slots;
}

void rowset_deinit(struct rowset *set)
{
    free(set->words);
    free(set->starts);
    free(set->slots);
    *set = (struct rowset){0};
}
