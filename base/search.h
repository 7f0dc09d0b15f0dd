/* search.h: binary search over anything that is in order. */
#pragma once

#include <stddef.h>

/* The first index below `count` at which `condition` holds, or `count`. The condition is an
 * expression in the variable named `index`, and once true it must stay so. */
#define first_index(index, count, condition)                                                       \
    __extension__({                                                                                \
        size_t search_low = 0, search_high = (count);                                              \
        while (search_low < search_high) {                                                         \
            size_t index = search_low + (search_high - search_low) / 2;                            \
            if (condition)                                                                         \
                search_high = index;                                                               \
            else                                                                                   \
                search_low = index + 1;                                                            \
        }                                                                                          \
        search_low;                                                                                \
    })
