#include "inspect/heap/paths.h"

#include <string.h>

#include "base/memory.h"
#include "base/search.h"

static void paths_init(struct paths *paths, uint32_t node_count)
{
    size_t room = (size_t)node_count + 1;
    *paths = (struct paths){.order = memory_zeroed(room, sizeof *paths->order),
                            .back = memory_resize(NULL, room, sizeof *paths->back),
                            .via = memory_zeroed(room, sizeof *paths->via)};
    memset(paths->back, 0xff, room * sizeof *paths->back);
}

static void reach(struct paths *paths, uint32_t node, uint32_t back, uint32_t via)
{
    if (node == NO_NODE || paths_reach(paths, node))
        return;
    paths->back[node] = back;
    paths->via[node] = via;
    paths->order[paths->count++] = node;
}

static void spread(struct paths *paths, const struct edges *edges, const uint32_t *starts,
                   size_t first, size_t end)
{
    uint32_t next = paths->count;
    for (size_t i = first; i < end; i++)
        reach(paths, starts[i], starts[i], (uint32_t)i);
    while (next < paths->count) {
        uint32_t node = paths->order[next++];
        for (uint32_t e = edges->first[node]; e < edges->first[node + 1]; e++) {
            reach(paths, edges->targets[e], node, e);
        }
    }
}

void paths_from_starts(const struct edges *edges, struct starts starts, struct paths *out)
{
    paths_init(out, edges->node_count);
    spread(out, edges, starts.nodes, 0, starts.exact_count);
    out->exact_count = out->count;
    spread(out, edges, starts.nodes, starts.exact_count, starts.count);
}

/* The graph turned round, with the number of each edge in place of its source. */
static struct edges incoming_edges(const struct edges *edges)
{
    uint32_t count = edges->node_count, edge_count = edges->first[count], total = 0;
    struct edges in = {count, memory_zeroed((size_t)count + 1, sizeof *in.first),
                       memory_zeroed((size_t)edge_count + 1, sizeof *in.targets)};
    for (uint32_t e = 0; e < edge_count; e++)
        if (edges->targets[e] != NO_NODE)
            in.first[edges->targets[e]]++;
    for (uint32_t node = 0; node <= count; node++)
        in.first[node] = total += in.first[node];
    for (uint32_t e = edge_count; e--;)
        if (edges->targets[e] != NO_NODE)
            in.targets[--in.first[edges->targets[e]]] = e;
    return in;
}

void paths_to_node(const struct edges *edges, uint32_t node, struct paths *out)
{
    struct edges in = incoming_edges(edges);
    paths_init(out, edges->node_count);
    reach(out, node, node, 0);
    for (uint32_t next = 0; next < out->count; next++) {
        uint32_t target = out->order[next];
        for (uint32_t i = in.first[target]; i < in.first[target + 1]; i++) {
            uint32_t e = in.targets[i];
            size_t source = first_index(n, edges->node_count, edges->first[n + 1] > e);
            reach(out, (uint32_t)source, target, e);
        }
    }
    out->exact_count = out->count;
    edges_deinit(&in);
}

void paths_deinit(struct paths *paths)
{
    free(paths->order);
    free(paths->back);
    free(paths->via);
    *paths = (struct paths){0};
}
