/* census.h: a heap's figures by type: what is alive, and what it retains.
 *
 * Safe to release while zeroed. */
#pragma once

#include "inspect/heap/dominators.h"
#include "inspect/heap/heap.h"

struct census_row {
    const char *name; /* borrowed */
    struct heap_amount all, live;
    uint64_t retained;
};

struct census {
    VEC(struct census_row) rows; /* by kind */
    bool knows_live;             /* else only `all` is filled */
    struct heap_amount all, live;
    struct heap_amount guessed; /* alive only by a guess at a stack */
    uint64_t broken_references; /* from a root or a live object, to no object */

    struct dominators dominators;
    uint64_t *retained; /* by rank */
};

/* Counts the heap. That releases the edges of its graph, so search for paths first. */
void census_take(struct heap *heap, const struct heap_progress *progress, struct census *out);
void census_deinit(struct census *census);

/* Prints the table of the heap's parts, then that of the `top` types. */
void census_print(const struct census *census, const struct heap *heap, size_t top,
                  struct buffer *out);
