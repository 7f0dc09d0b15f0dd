/* A radix sort, from the lowest digit up. */
#include "base/sort.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { DIGIT_BITS = 10, DIGIT_COUNT = 1 << DIGIT_BITS };

static uint64_t key_at(const char *item)
{
    uint64_t key;
    memcpy(&key, item, sizeof key);
    return key;
}

static void distribute(const char *from, char *to, size_t size, size_t item_size, unsigned shift)
{
    size_t places[DIGIT_COUNT] = {0};
    for (size_t pos = 0; pos < size; pos += item_size)
        places[(key_at(from + pos) >> shift) % DIGIT_COUNT] += item_size;
    for (size_t digit = DIGIT_COUNT, end = size; digit-- > 0;)
        places[digit] = end -= places[digit];
    for (size_t pos = 0; pos < size; pos += item_size) {
        size_t *place = &places[(key_at(from + pos) >> shift) % DIGIT_COUNT];
        memcpy(to + *place, from + pos, item_size);
        *place += item_size;
    }
}

void sort_by_key(void *items, size_t count, size_t item_size)
{
    char *from = items;
    size_t size = count * item_size;
    uint64_t varying_bits = 0;
    bool is_sorted = true;
    for (size_t pos = item_size; pos < size; pos += item_size) {
        varying_bits |= key_at(from + pos) ^ key_at(from);
        is_sorted &= key_at(from + pos - item_size) <= key_at(from + pos);
    }
    if (is_sorted)
        return;

    char *spare = memory_resize(NULL, count, item_size), *to = spare;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying_bits >> shift) % DIGIT_COUNT == 0)
            continue;
        distribute(from, to, size, item_size, shift);
        char *filled = to;
        to = from;
        from = filled;
    }
    if (from == spare)
        memcpy(items, spare, size);
    free(spare);
}
