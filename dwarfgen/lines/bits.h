/* bits.h: sets of small numbers, one bit for each. Sets that meet have the same size. */
#pragma once

#include <string.h>

#include "base/arena.h"

struct bits {
    uint64_t *words;
    size_t count; /* of the words */
};

static inline struct bits bits_new(struct arena *arena, size_t limit)
{
    size_t count = (limit + 63) / 64;
    return (struct bits){arena_array(arena, uint64_t, count), count};
}

static inline void bits_add(struct bits set, size_t member)
{
    set.words[member / 64] |= (uint64_t)1 << member % 64;
}

static inline bool bits_has(struct bits set, size_t member)
{
    return set.words[member / 64] >> member % 64 & 1;
}

static inline void bits_clear(struct bits set)
{
    memset(set.words, 0, set.count * sizeof *set.words);
}

/* Adds every number below `limit`. */
static inline void bits_fill(struct bits set, size_t limit)
{
    memset(set.words, 0xff, limit / 64 * sizeof *set.words);
    if (limit % 64)
        set.words[limit / 64] |= ((uint64_t)1 << limit % 64) - 1;
}

static inline void bits_copy(struct bits to, struct bits from)
{
    memcpy(to.words, from.words, to.count * sizeof *to.words);
}

/* True if that added anything. */
static inline bool bits_join(struct bits to, struct bits from)
{
    uint64_t added = 0;
    for (size_t i = 0; i < to.count; i++) {
        added |= from.words[i] & ~to.words[i];
        to.words[i] |= from.words[i];
    }
    return added != 0;
}

/* The first member from `start` on, or SIZE_MAX. */
static inline size_t bits_next(struct bits set, size_t start)
{
    for (; start / 64 < set.count; start = (start | 63) + 1) {
        uint64_t rest = set.words[start / 64] >> start % 64;
        if (rest)
            return start + (size_t)__builtin_ctzll(rest);
    }
    return SIZE_MAX;
}

#define bits_each(member, set)                                                                     \
    for (size_t member = bits_next(set, 0); member != SIZE_MAX; member = bits_next(set, member + 1))
