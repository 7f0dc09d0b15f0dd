/* call_tree.h: a named profile's stacks by function, so that different addresses in one merge. */
#pragma once

#include "profile/rowsets.h"
#include "profile/shared/naming.h"

struct call {
    uint32_t caller; /* a row of `calls`, or zero */
    uint32_t function;
};

struct call_tree {
    const struct profile *profile;
    struct rowset calls; /* a caller comes before what it calls */
    uint32_t *by_stack;
};

void call_tree_init(struct call_tree *tree, const struct profile *profile);
/* The row of a stack's newest call, which is added if it is new. Zero for an empty stack. */
uint32_t call_tree_add(struct call_tree *tree, uint32_t stack);
/* Writes the numbers of a call's functions, oldest first, and returns how many there are. */
size_t call_tree_path(const struct call_tree *tree, uint32_t call, uint32_t out[STACK_DEPTH_LIMIT]);
void call_tree_deinit(struct call_tree *tree);
