#include "inspect/heap/paths.h"
#include "inspect/heap/print.h"
#include "inspect/heap/route.h"
#include "inspect/heap/selection.h"
#include "inspect/heap/why.h"

/* How far back a way is searched for a step that it is about to take again. */
enum { LOOP_LENGTH_LIMIT = 16 };

/* The paths that start at the same static or kind of root, and pass the same types and fields. It
 * does not count which element of an array they take, nor how often they go round in a list or a
 * tree. */
struct way {
    struct step {
        struct way *before; /* NULL at a root */
        uint64_t place;     /* the static, or the field that was taken */
        uint32_t from, to;  /* kinds of type; `from` is the root's kind at a root */
    } step;
    struct heap_amount held; /* of the instances at its end */
    uint32_t example;        /* the nearest of them */
};

struct grouper {
    const struct heap *heap;
    struct paths paths;
    struct arena arena;
    struct strmap by_step;
    struct way **ways; /* by node */
    VEC(struct way *) groups;
};

static struct step step_to(const struct grouper *g, uint32_t node)
{
    const struct graph *graph = &g->heap->graph;
    uint32_t back = g->paths.back[node], via = g->paths.via[node];
    uint32_t kind = graph_type(graph, node)->kind;
    if (back == node) {
        const struct root *root = &g->heap->roots.all.items[via];
        bool is_named = root->kind == ROOT_STATIC || root->kind == ROOT_THREAD_STATICS;
        return (struct step){NULL, is_named ? root->place : 0, root->kind, kind};
    }
    const struct heap_type *holder = graph_type(graph, back);
    uint64_t offset = 8ULL * graph->slots[via];
    if (holder->element_size && graph->slots[via] != DEPENDENT_SLOT)
        offset %= holder->element_size;
    return (struct step){g->ways[back], offset, holder->kind, kind};
}

static struct way *way_to(struct grouper *g, uint32_t node)
{
    struct step step = step_to(g, node);
    if (step.before && step.from == step.to)
        return step.before;
    struct way *way = step.before;
    for (size_t i = 0; way && way->step.before && i < LOOP_LENGTH_LIMIT; i++) {
        if (way->step.from == step.from && way->step.to == step.to && way->step.place == step.place)
            return way;
        way = way->step.before;
    }
    way = strmap_get(&g->by_step, &step, sizeof step).pointer;
    if (!way) {
        way = arena_copy(&g->arena, &(struct way){step}, 1, sizeof *way);
        strmap_slot(&g->by_step, &way->step, sizeof step)->pointer = way;
    }
    return way;
}

static int compare_ways(const void *left, const void *right)
{
    const struct way *a = *(struct way *const *)left, *b = *(struct way *const *)right;
    return a->held.size != b->held.size ? ORDER(b->held.size, a->held.size)
                                        : ORDER(a->example, b->example);
}

static void group(struct grouper *g, const bool *is_chosen)
{
    const struct graph *graph = &g->heap->graph;
    const struct paths *paths = &g->paths;
    bool *is_needed = memory_zeroed(graph->edges.node_count, sizeof *is_needed);
    for (uint32_t i = paths->count; i--;) {
        uint32_t node = paths->order[i];
        is_needed[node] |= is_chosen[graph_type(graph, node)->kind];
        is_needed[paths->back[node]] |= is_needed[node];
    }
    g->ways = memory_zeroed(graph->edges.node_count, sizeof(struct way *));
    for (uint32_t i = 0; i < paths->count; i++) {
        uint32_t node = paths->order[i];
        if (!is_needed[node])
            continue;
        struct way *way = g->ways[node] = way_to(g, node);
        if (!is_chosen[way->step.to])
            continue;
        way->held.size += graph_size(graph, node);
        if (!way->held.count++) {
            way->example = node;
            vec_push(&g->groups, way);
        }
    }
    free(is_needed);
    free(g->ways);
    vec_sort(&g->groups, compare_ways);
}

static void trace_route(const struct grouper *g, uint32_t end, struct route *out)
{
    const struct paths *paths = &g->paths;
    uint32_t node = end, edge = 0;
    for (out->hops.count = 0;; edge = paths->via[node], node = paths->back[node]) {
        vec_push(&out->hops, (struct hop){node, edge});
        if (paths->back[node] == node)
            break;
    }
    out->root = &g->heap->roots.all.items[paths->via[node]];
    for (struct hop *a = out->hops.items, *b = vec_last(&out->hops); a < b; a++, b--) {
        struct hop hop = *a;
        *a = *b;
        *b = hop;
    }
}

static void print_groups(const struct grouper *g, size_t top, struct buffer *out)
{
    struct static_names statics = {0};
    struct route route = {0};
    bool has_guess = false;
    for (size_t i = 0; i < g->groups.count && i < top; i++) {
        const struct way *way = g->groups.items[i];
        trace_route(g, way->example, &route);
        buffer_u8(out, '\n');
        print_line(out, "%s, %s, held like this:", figure_of(way->held.count, "object").text,
                   figure_of(way->held.size, "byte").text);
        route_print(g->heap, &statics, &route, out);
        has_guess |= route.root->kind == ROOT_STACK;
    }
    if (has_guess)
        print_line(out, CONSERVATIVE_NOTE);
    print_rest(out, g->groups.count, top, "ways");
    vec_deinit(&route.hops);
    static_names_deinit(&statics);
}

bool why_type(const struct heap *heap, const char *type, size_t top, struct buffer *out)
{
    bool *is_chosen = selection_make(heap, type, out);
    if (!is_chosen)
        return false;
    struct grouper g = {heap};
    paths_from_starts(&heap->graph.edges, heap->roots.starts, &g.paths);
    group(&g, is_chosen);

    uint64_t total = 0, live = 0;
    for (size_t i = 0; i < heap->by_type.count; i++)
        total += is_chosen[heap->types.all.items[i]->kind] ? heap->by_type.items[i].count : 0;
    vec_each (way, &g.groups)
        live += (*way)->held.count;
    print_line(out, "%s: %s alive, %s garbage", type, figure(live).text, figure(total - live).text);
    print_groups(&g, top, out);

    vec_deinit(&g.groups);
    strmap_deinit(&g.by_step);
    arena_deinit(&g.arena);
    paths_deinit(&g.paths);
    free(is_chosen);
    return true;
}
