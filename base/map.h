/* map.h: hash tables keyed by bytes or by a number. A zeroed one is empty.
 *
 * A value is a pointer or a number, as the caller likes, and a new entry's is zero. A slot
 * stays valid until the next insertion. There is no iteration, so that no output can come to
 * depend on the order of hashes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

union map_value {
    void *pointer;
    uint64_t number;
};

/* Keys are borrowed, must outlive the map, and are shorter than 4 GiB. */
struct strmap {
    struct strmap_entry *entries;
    size_t count, capacity;
};

/* Finds the key, or adds it. */
union map_value *strmap_slot(struct strmap *map, const void *key, size_t size);
/* Zero when the key is absent. */
union map_value strmap_get(const struct strmap *map, const void *key, size_t size);
void strmap_deinit(struct strmap *map);

struct intmap {
    struct intmap_entry *entries;
    size_t count, capacity;
};

/* The key UINT64_MAX is never found again. */
union map_value *intmap_slot(struct intmap *map, uint64_t key);
union map_value intmap_get(const struct intmap *map, uint64_t key);
void intmap_deinit(struct intmap *map);
