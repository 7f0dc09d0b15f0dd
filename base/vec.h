/* vec.h: growable arrays of any type, on the heap. A zeroed one is empty.
 *
 * The macros evaluate `vec` more than once, and a push may move the items. */
#pragma once

#include <stdlib.h>

#include "base/memory.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Takes a value or a compound literal, which must not read from `vec` itself. */
#define vec_push(vec, ...)                                                                         \
    do {                                                                                           \
        if (!(vec)->items || (vec)->count == (vec)->capacity) {                                    \
            (vec)->capacity = (vec)->capacity ? (vec)->capacity * 2 : 8;                           \
            (vec)->items = memory_resize((vec)->items, (vec)->capacity, sizeof *(vec)->items);     \
        }                                                                                          \
        (vec)->items[(vec)->count] = (__VA_ARGS__);                                                \
        (vec)->count++;                                                                            \
    } while (0)

/* Makes room for `total` items in all. */
#define vec_reserve(vec, total)                                                                    \
    do {                                                                                           \
        if ((vec)->capacity < (total)) {                                                           \
            (vec)->capacity = (total);                                                             \
            (vec)->items = memory_resize((vec)->items, (vec)->capacity, sizeof *(vec)->items);     \
        }                                                                                          \
    } while (0)

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

/* Declares `item` as a pointer to each element in turn. Works on anything with items and count. */
#define vec_each(item, vec)                                                                        \
    for (__typeof__((vec)->items[0]) *item = (vec)->items;                                         \
         item && item < (vec)->items + (vec)->count; item++)

#define vec_sort(vec, compare)                                                                     \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof *(vec)->items, compare) : (void)0)

#define vec_deinit(vec)                                                                            \
    (free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

/* The result of a qsort comparison of two numbers. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
