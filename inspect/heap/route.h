/* route.h: one path from a root to an object, as a report shows it. */
#pragma once

#include "inspect/heap/fields.h"
#include "inspect/heap/heap.h"

struct hop {
    uint32_t node;
    uint32_t edge; /* to the next hop, if there is one */
};

struct route {
    const struct root *root;
    VEC(struct hop) hops;
};

/* Prints the root, then a line for each hop. The heap must have its graph and slots. */
void route_print(const struct heap *heap, struct static_names *statics, const struct route *route,
                 struct buffer *out);
