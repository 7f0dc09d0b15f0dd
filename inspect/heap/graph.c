#include "inspect/heap/graph.h"

#include "base/search.h"

enum { NODES_PER_BUCKET = 4, PROGRESS_STEP = 1 << 20 };

void graph_deinit(struct graph *graph)
{
    edges_deinit(&graph->edges);
    vec_each (region, &graph->regions)
        free(region->buckets);
    vec_deinit(&graph->regions);
    free(graph->slots);
    free(graph->offsets);
    free(graph->type_indexes);
    free(graph->lengths);
    free(graph->addresses);
    *graph = (struct graph){0};
}

void graph_enter_region(struct graph *graph)
{
    vec_push(&graph->regions, (struct graph_region){graph->edges.node_count});
}

static void resize(uint32_t **numbers, size_t count)
{
    *numbers = memory_resize(*numbers, count, sizeof **numbers);
}

/* A large block grows without a copy, and its unused pages take no memory. */
static size_t more(size_t capacity)
{
    return capacity + capacity / 4 + (1 << 16);
}

bool graph_add_object(struct graph *graph, const struct heap_object *object)
{
    uint32_t node = graph->edges.node_count;
    if (node == GRAPH_SIZE_LIMIT)
        return false;
    if (node == graph->node_capacity) {
        graph->node_capacity = more(node);
        resize(&graph->offsets, graph->node_capacity);
        resize(&graph->type_indexes, graph->node_capacity);
        resize(&graph->lengths, graph->node_capacity);
        resize(&graph->edges.first, graph->node_capacity);
    }
    const struct region *region = &graph->gc->regions.items[graph->regions.count - 1];
    graph->offsets[node] = (uint32_t)((object->address - region->start) / 8);
    graph->type_indexes[node] = object->type->index;
    graph->lengths[node] = object->length;
    graph->edges.first[node] = (uint32_t)graph->edge_count;
    graph->edges.node_count++;
    return true;
}

bool graph_add_reference(struct graph *graph, uint64_t target, uint32_t slot)
{
    size_t edge = graph->edge_count;
    if (edge > graph->edges.first[graph->edges.node_count - 1] &&
        graph->addresses[edge - 1] == target)
        return true; /* such as an array that is filled with one value */
    if (edge == GRAPH_SIZE_LIMIT)
        return false;
    if (edge == graph->edge_capacity) {
        graph->edge_capacity = more(edge);
        graph->addresses =
            memory_resize(graph->addresses, graph->edge_capacity, sizeof *graph->addresses);
        if (graph->keeps_slots)
            resize(&graph->slots, graph->edge_capacity);
    }
    graph->addresses[edge] = target;
    if (graph->keeps_slots)
        graph->slots[edge] = slot;
    graph->edge_count++;
    return true;
}

static void index_region(struct graph *graph, size_t index)
{
    struct graph_region *region = &graph->regions.items[index];
    uint64_t words =
        (graph->gc->regions.items[index].end - graph->gc->regions.items[index].start) / 8;
    uint32_t node = region->first_node, end = region[1].first_node;
    while (words >> region->shift > (end - node) / NODES_PER_BUCKET)
        region->shift++;
    size_t count = (words >> region->shift) + 2;
    resize(&region->buckets, count);
    for (size_t bucket = 0; bucket < count; bucket++) {
        while (node < end && (uint64_t)graph->offsets[node] >> region->shift < bucket)
            node++;
        region->buckets[bucket] = node;
    }
}

/* The last node of the region that starts at or before `address`, or NO_NODE. */
static uint32_t node_before(const struct graph *graph, size_t index, uint64_t address)
{
    const struct graph_region *region = &graph->regions.items[index];
    uint64_t offset = (address - graph->gc->regions.items[index].start) / 8;
    const uint32_t *bucket = &region->buckets[offset >> region->shift];
    const uint32_t *offsets = graph->offsets + bucket[0];
    size_t after = bucket[0] + first_index(i, bucket[1] - bucket[0], offsets[i] > offset);
    return after > region->first_node ? (uint32_t)after - 1 : NO_NODE;
}

/* `*index` is the region to try first, and becomes the one that was found. */
static uint32_t find_node(const struct graph *graph, size_t *index, uint64_t address)
{
    const struct gc *gc = graph->gc;
    if (*index >= gc->regions.count || address < gc->regions.items[*index].start ||
        address >= gc->regions.items[*index].end)
        *index = gc_region_at(gc, address);
    uint32_t node = *index < gc->regions.count ? node_before(graph, *index, address) : NO_NODE;
    return node != NO_NODE &&
                   gc->regions.items[*index].start + 8ULL * graph->offsets[node] == address
               ? node
               : NO_NODE;
}

void graph_finish(struct graph *graph, const struct heap_progress *progress)
{
    graph_enter_region(graph);
    for (size_t i = 0; i + 1 < graph->regions.count; i++)
        index_region(graph, i);
    resize(&graph->edges.first, (size_t)graph->edges.node_count + 1);
    graph->edges.first[graph->edges.node_count] = (uint32_t)graph->edge_count;

    /* The nodes overwrite the addresses, which are twice as wide. */
    size_t region = 0;
    for (size_t edge = 0; edge < graph->edge_count; edge++) {
        uint32_t node = find_node(graph, &region, graph->addresses[edge]);
        memcpy((char *)graph->addresses + edge * sizeof node, &node, sizeof node);
        if (edge % PROGRESS_STEP == 0)
            progress_show(progress, "following references", edge, graph->edge_count);
    }
    graph->edges.targets = memory_resize(graph->addresses, graph->edge_count + 1, sizeof(uint32_t));
    graph->addresses = NULL;
}

uint32_t graph_node_at(const struct graph *graph, uint64_t address)
{
    size_t region = 0;
    return find_node(graph, &region, address);
}

uint32_t graph_node_around(const struct graph *graph, uint64_t address)
{
    size_t region = gc_region_at(graph->gc, address);
    uint32_t node =
        region < graph->gc->regions.count ? node_before(graph, region, address) : NO_NODE;
    return node != NO_NODE && address - graph_address(graph, node) < graph_size(graph, node)
               ? node
               : NO_NODE;
}

const struct region *graph_region_of(const struct graph *graph, uint32_t node)
{
    const struct graph_region *next = graph->regions.items + 1;
    return &graph->gc->regions
                .items[first_index(i, graph->gc->regions.count, next[i].first_node > node)];
}
