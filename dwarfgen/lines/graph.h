/* graph.h: a directed graph of numbered vertices, which can be followed both ways. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct graph_edge {
    uint32_t from, to;
};

typedef VEC(struct graph_edge) graph_edges;

struct graph_vertices {
    const uint32_t *items;
    size_t count;
};

/* The neighbours of vertex N are those from `starts[N]` up to `starts[N + 1]`. */
struct graph_side {
    uint32_t *starts, *neighbours;
};

struct flow_graph {
    struct graph_side after, before;
};

struct flow_graph graph_make(const graph_edges *edges, size_t vertex_count, struct arena *arena);

static inline struct graph_vertices graph_neighbours(struct graph_side side, size_t vertex)
{
    return (struct graph_vertices){side.neighbours + side.starts[vertex],
                                   side.starts[vertex + 1] - side.starts[vertex]};
}

#define graph_each(neighbour, side, vertex)                                                        \
    for (const uint32_t *neighbour = (side).neighbours + (side).starts[vertex];                    \
         neighbour < (side).neighbours + (side).starts[(vertex) + 1]; neighbour++)
