/* edges.h: a directed graph, as each node's list of targets. Safe to release while zeroed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

/* The target of an edge whose reference leads to no object. */
#define NO_NODE UINT32_MAX

/* The most nodes that a graph can have, and the most edges. */
#define GRAPH_SIZE_LIMIT (UINT32_MAX - 2)

struct edges {
    uint32_t node_count;
    uint32_t *first; /* of each node's edges, and then their end */
    uint32_t *targets;
};

/* Where a search starts. The first `exact_count` nodes are sure to be alive. The rest are guesses,
 * and count only for what the others do not reach. A node may be there twice, or be NO_NODE. */
struct starts {
    const uint32_t *nodes;
    size_t count, exact_count;
};

static inline void edges_deinit(struct edges *edges)
{
    free(edges->first);
    free(edges->targets);
    edges->first = edges->targets = NULL;
}
