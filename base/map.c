/* Open addressing with linear probing, at most three quarters full. */
#include "base/map.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/memory.h"

struct strmap_entry {
    const void *key; /* NULL in a free entry */
    uint32_t size, hash;
    union map_value value;
};

struct intmap_entry {
    uint64_t key_plus_one; /* zero in a free entry */
    union map_value value;
};

static bool is_full(size_t count, size_t capacity)
{
    return count * 4 >= capacity * 3;
}

static size_t grown(size_t capacity)
{
    return capacity ? capacity * 2 : 16;
}

static struct strmap_entry *strmap_probe(const struct strmap *map, const void *key, size_t size,
                                         uint32_t hash)
{
    for (size_t i = hash;; i++) {
        struct strmap_entry *e = &map->entries[i & (map->capacity - 1)];
        if (!e->key || (e->hash == hash && e->size == size && memcmp(e->key, key, size) == 0))
            return e;
    }
}

union map_value *strmap_slot(struct strmap *map, const void *key, size_t size)
{
    if (is_full(map->count, map->capacity)) {
        struct strmap old = *map;
        map->capacity = grown(old.capacity);
        map->entries = memory_zeroed(map->capacity, sizeof *map->entries);
        for (size_t i = 0; i < old.capacity; i++) {
            const struct strmap_entry *e = &old.entries[i];
            if (e->key)
                *strmap_probe(map, e->key, e->size, e->hash) = *e;
        }
        free(old.entries);
    }
    key = key ? key : "";
    uint32_t hash = (uint32_t)XXH3_64bits(key, size);
    struct strmap_entry *e = strmap_probe(map, key, size, hash);
    if (!e->key) {
        *e = (struct strmap_entry){key, (uint32_t)size, hash, {0}};
        map->count++;
    }
    return &e->value;
}

union map_value strmap_get(const struct strmap *map, const void *key, size_t size)
{
    if (!map->count)
        return (union map_value){0};
    key = key ? key : "";
    return strmap_probe(map, key, size, (uint32_t)XXH3_64bits(key, size))->value;
}

void strmap_deinit(struct strmap *map)
{
    free(map->entries);
    *map = (struct strmap){0};
}

static struct intmap_entry *intmap_probe(const struct intmap *map, uint64_t key_plus_one)
{
    for (size_t i = (key_plus_one * 0x9e3779b97f4a7c15U) >> 32;; i++) { /* 2^64 / golden ratio */
        struct intmap_entry *e = &map->entries[i & (map->capacity - 1)];
        if (!e->key_plus_one || e->key_plus_one == key_plus_one)
            return e;
    }
}

union map_value *intmap_slot(struct intmap *map, uint64_t key)
{
    if (is_full(map->count, map->capacity)) {
        struct intmap old = *map;
        map->capacity = grown(old.capacity);
        map->entries = memory_zeroed(map->capacity, sizeof *map->entries);
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].key_plus_one)
                *intmap_probe(map, old.entries[i].key_plus_one) = old.entries[i];
        free(old.entries);
    }
    struct intmap_entry *e = intmap_probe(map, key + 1);
    if (!e->key_plus_one) {
        *e = (struct intmap_entry){key + 1, {0}};
        map->count++;
    }
    return &e->value;
}

union map_value intmap_get(const struct intmap *map, uint64_t key)
{
    return map->count && key + 1 ? intmap_probe(map, key + 1)->value : (union map_value){0};
}

void intmap_deinit(struct intmap *map)
{
    free(map->entries);
    *map = (struct intmap){0};
}
