/* paths.h: shortest paths in a graph. Safe to release while zeroed. */
#pragma once

#include "inspect/heap/edges.h"

/* A tree of shortest paths, from the starts or towards one node. */
struct paths {
    uint32_t *order; /* the nodes that are in it, nearest first */
    uint32_t count;
    uint32_t exact_count; /* those from here on are reached only from guesses */
    /* By node: its neighbour on the way back, and the edge between the two. The neighbour is
     * NO_NODE outside the tree. Where the way ends it is the node itself, and `via` is then the
     * index of the start. */
    uint32_t *back, *via;
};

void paths_from_starts(const struct edges *edges, struct starts starts, struct paths *out);
void paths_to_node(const struct edges *edges, uint32_t node, struct paths *out);
void paths_deinit(struct paths *paths);

static inline bool paths_reach(const struct paths *paths, uint32_t node)
{
    return node != NO_NODE && paths->back[node] != NO_NODE;
}
