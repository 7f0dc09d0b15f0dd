#include <inttypes.h>

#include "inspect/heap/paths.h"
#include "inspect/heap/print.h"
#include "inspect/heap/route.h"
#include "inspect/heap/why.h"

struct holder {
    const struct root *root;
    uint32_t node, distance;
};

typedef VEC(struct holder) holders;

static int compare_holders(const void *left, const void *right)
{
    const struct holder *a = left, *b = right;
    bool is_a_guess = a->root->kind == ROOT_STACK, is_b_guess = b->root->kind == ROOT_STACK;
    return is_a_guess != is_b_guess     ? ORDER(is_a_guess, is_b_guess)
           : a->distance != b->distance ? ORDER(a->distance, b->distance)
                                        : ORDER(a->root, b->root);
}

/* A thread's table of statics only leads to blocks that are roots themselves. */
static holders find_holders(const struct heap *heap, const struct paths *paths)
{
    uint32_t *distances = memory_zeroed(heap->graph.edges.node_count, sizeof *distances);
    for (uint32_t i = 1; i < paths->count; i++)
        distances[paths->order[i]] = distances[paths->back[paths->order[i]]] + 1;
    holders found = {0};
    for (size_t i = 0; i < heap->roots.all.count; i++) {
        const struct root *root = &heap->roots.all.items[i];
        uint32_t node = heap->roots.starts.nodes[i];
        if (paths_reach(paths, node) && (root->kind != ROOT_THREAD_TABLE || !found.count))
            vec_push(&found, (struct holder){root, node, distances[node]});
    }
    free(distances);
    vec_sort(&found, compare_holders);
    return found;
}

static void print_holders(const struct heap *heap, const struct paths *paths, holders found,
                          size_t top, struct buffer *out)
{
    struct static_names statics = {0};
    struct route route = {0};
    for (size_t i = 0; i < found.count && i < top; i++) {
        route.root = found.items[i].root;
        route.hops.count = 0;
        uint32_t node = found.items[i].node;
        for (uint32_t left = found.items[i].distance + 1; left; left--, node = paths->back[node])
            vec_push(&route.hops, (struct hop){node, paths->via[node]});
        buffer_u8(out, '\n');
        route_print(heap, &statics, &route, out);
    }
    if (route.root && route.root->kind == ROOT_STACK)
        print_line(out, CONSERVATIVE_NOTE);
    print_rest(out, found.count, top, "roots");
    vec_deinit(&route.hops);
    static_names_deinit(&statics);
}

bool why_object(const struct heap *heap, uint64_t address, size_t top, struct buffer *out)
{
    const struct graph *graph = &heap->graph;
    uint32_t node = graph_node_around(graph, address);
    if (node == NO_NODE) {
        print_line(out, "There is no object at 0x%" PRIx64 ".%s", address,
                   heap->pause_count ? " In a running process, a collection may have moved it."
                                     : "");
        return false;
    }
    struct paths paths;
    paths_to_node(&graph->edges, node, &paths);
    holders found = find_holders(heap, &paths);
    print_line(out, "0x%" PRIx64 ", %s of %s, is %s%s.", graph_address(graph, node),
               graph_type(graph, node)->name, figure_of(graph_size(graph, node), "byte").text,
               found.count ? "held by " : "garbage: no root leads to it",
               found.count ? figure_of(found.count, "root").text : "");
    print_holders(heap, &paths, found, top, out);
    vec_deinit(&found);
    paths_deinit(&paths);
    return true;
}
