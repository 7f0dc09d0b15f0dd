#include "dwarfgen/lines/graph.h"

/* A counting sort of the edges by one of their ends. */
static struct graph_side make_side(const graph_edges *edges, size_t vertex_count, bool is_reversed,
                                   struct arena *arena)
{
    struct graph_side side = {arena_array(arena, uint32_t, vertex_count + 2),
                              arena_array(arena, uint32_t, edges->count)};
    vec_each (edge, edges)
        side.starts[(is_reversed ? edge->to : edge->from) + 2]++;
    for (size_t i = 2; i < vertex_count + 2; i++)
        side.starts[i] += side.starts[i - 1];
    vec_each (edge, edges)
        side.neighbours[side.starts[(is_reversed ? edge->to : edge->from) + 1]++] =
            is_reversed ? edge->from : edge->to;
    return side;
}

struct flow_graph graph_make(const graph_edges *edges, size_t vertex_count, struct arena *arena)
{
    return (struct flow_graph){make_side(edges, vertex_count, false, arena),
                               make_side(edges, vertex_count, true, arena)};
}
