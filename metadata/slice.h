/* slice.h: a borrowed piece of a string, for taking names apart. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <xxhash.h>

struct slice {
    const char *text;
    size_t size;
};

static inline struct slice slice_of(const char *text)
{
    return (struct slice){text, strlen(text)};
}

static inline struct slice slice_before(struct slice s, size_t pos)
{
    return (struct slice){s.text, pos};
}

static inline struct slice slice_from(struct slice s, size_t pos)
{
    return (struct slice){s.text + pos, s.size - pos};
}

static inline bool slice_starts_with(struct slice s, const char *prefix)
{
    return s.size >= strlen(prefix) && memcmp(s.text, prefix, strlen(prefix)) == 0;
}

static inline bool slice_equals(struct slice s, const char *text)
{
    return s.size == strlen(text) && slice_starts_with(s, text);
}

/* Drops `prefix`, if the slice starts with it. */
static inline bool slice_skip(struct slice *s, const char *prefix)
{
    if (!slice_starts_with(*s, prefix))
        return false;
    *s = slice_from(*s, strlen(prefix));
    return true;
}

/* The position of the first `c`, or the size. */
static inline size_t slice_find(struct slice s, char c)
{
    const char *found = memchr(s.text, c, s.size);
    return found ? (size_t)(found - s.text) : s.size;
}

/* The position of the '>' that closes the '<' at `pos`, or the size. */
static inline size_t slice_closing(struct slice s, size_t pos)
{
    for (size_t depth = 0; pos < s.size; pos++) {
        depth += s.text[pos] == '<';
        if (s.text[pos] == '>' && --depth == 0)
            break;
    }
    return pos;
}

/* Stands for the text as the key of an intmap, so that megabytes of names need not be kept. Among
 * a million names, two share a key once in twenty million programs. */
static inline uint64_t slice_key(struct slice s, uint64_t seed)
{
    return XXH3_64bits_withSeed(s.text, s.size, seed) >> 1;
}
