/* nearest.h: which of several words a mistyped one was meant to be. */
#pragma once

#include <stddef.h>

struct nearest {
    const char *typed;
    const char *best; /* NULL while none is near enough */
    size_t distance;
};

/* Makes `word` the best if it is nearer than those before. A word is near if it starts with what
 * was typed, or if about a third of its letters or fewer are wrong, missing, extra or swapped. */
void nearest_consider(struct nearest *nearest, const char *word);
