/* graph.h: a heap's objects and their references, held so that the target is needed no more.
 *
 * Nodes are numbered by address. Each takes 17 bytes, and an edge 8 until `graph_finish` and 4
 * after it. Safe to release while zeroed. */
#pragma once

#include "inspect/heap/edges.h"
#include "inspect/heap/progress.h"
#include "inspect/heap/scan.h"

/* The slot of an edge from the key of a dependent handle to its value. */
#define DEPENDENT_SLOT UINT32_MAX

struct graph_region {
    uint32_t first_node;
    /* The first node in each of the region's stretches of 2^shift words, and then their end. */
    uint32_t *buckets;
    unsigned shift;
};

struct graph {
    const struct gc *gc;
    const struct heap_types *types;
    bool keeps_slots;

    struct edges edges;
    uint32_t *slots; /* by edge: which word of its object holds it */
    /* These arrays have an item for each node. */
    uint32_t *offsets; /* in words, from the start of its region */
    uint32_t *type_indexes, *lengths;

    /* Private. */
    VEC(struct graph_region) regions; /* those of `gc`, then the end of the last */
    uint64_t *addresses;              /* the edges' targets, until they are nodes */
    size_t edge_count, edge_capacity, node_capacity;
};

void graph_deinit(struct graph *graph);

/* Regions are entered in order, and each reference belongs to the last object. Adding fails at
 * GRAPH_SIZE_LIMIT. */
void graph_enter_region(struct graph *graph);
bool graph_add_object(struct graph *graph, const struct heap_object *object);
bool graph_add_reference(struct graph *graph, uint64_t target, uint32_t slot);
void graph_finish(struct graph *graph, const struct heap_progress *progress);

/* The object that starts at `address`, or the one that holds it. NO_NODE if there is none. */
uint32_t graph_node_at(const struct graph *graph, uint64_t address);
uint32_t graph_node_around(const struct graph *graph, uint64_t address);

const struct region *graph_region_of(const struct graph *graph, uint32_t node);

static inline uint64_t graph_address(const struct graph *graph, uint32_t node)
{
    return graph_region_of(graph, node)->start + 8ULL * graph->offsets[node];
}

static inline const struct heap_type *graph_type(const struct graph *graph, uint32_t node)
{
    return graph->types->all.items[graph->type_indexes[node]];
}

static inline uint64_t graph_size(const struct graph *graph, uint32_t node)
{
    return heap_type_size(graph_type(graph, node), graph->lengths[node]);
}
