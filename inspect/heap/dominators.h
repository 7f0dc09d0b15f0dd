/* dominators.h: for each node of a graph, the nearest one through which every path to it leads.
 *
 * It takes 24 bytes a node and at most 4 an edge, time near to linear for any shape, and no
 * recursion. Safe to release while zeroed. */
#pragma once

#include "inspect/heap/edges.h"
#include "inspect/heap/progress.h"

/* The nodes that can be reached are ranked from 1, each after its dominator. Rank 0 stands for all
 * the starts together. */
struct dominators {
    uint32_t *ranks;      /* by node; zero for one that cannot be reached */
    uint32_t *dominators; /* by rank, as ranks */
    uint32_t rank_count;  /* with rank 0 */
    uint32_t exact_count; /* the ranks from here on are reached only from guesses */
};

/* Releases `edges` as soon as it can do without them. */
void dominators_find(struct edges *edges, struct starts starts,
                     const struct heap_progress *progress, struct dominators *out);
void dominators_deinit(struct dominators *dominators);

/* Turns `sizes`, by rank, into retained sizes: each with those of all that it dominates. */
void dominators_retain(const struct dominators *dominators, uint64_t *sizes);
/* Adds to each kind's total what its nodes retain, counting once what lies under several of them.
 * `kinds` and `retained` are by rank. */
void dominators_retain_by_kind(const struct dominators *dominators, const uint64_t *retained,
                               const uint32_t *kinds, size_t kind_count, uint64_t *totals);
