#include "profile/call_tree.h"

#include <stdlib.h>

#include "base/memory.h"

void call_tree_init(struct call_tree *tree, const struct profile *profile)
{
    *tree = (struct call_tree){profile};
    tree->by_stack = memory_zeroed((size_t)profile->stacks.count + 1, sizeof *tree->by_stack);
}

uint32_t call_tree_add(struct call_tree *tree, uint32_t stack)
{
    if (tree->by_stack[stack])
        return tree->by_stack[stack];
    uint32_t frames[STACK_DEPTH_LIMIT], row = 0;
    for (size_t i = profile_frames(tree->profile, stack, frames); i-- > 0;) {
        struct call call = {row, profile_location(tree->profile, frames[i])->function};
        row = rowset_need(&tree->calls, &call, sizeof call, sizeof call);
    }
    return tree->by_stack[stack] = row;
}

size_t call_tree_path(const struct call_tree *tree, uint32_t call, uint32_t out[STACK_DEPTH_LIMIT])
{
    size_t first = STACK_DEPTH_LIMIT;
    while (call) {
        const struct call *row = rowset_row(&tree->calls, call);
        out[--first] = row->function;
        call = row->caller;
    }
    memmove(out, out + first, (STACK_DEPTH_LIMIT - first) * sizeof *out);
    return STACK_DEPTH_LIMIT - first;
}

void call_tree_deinit(struct call_tree *tree)
{
    rowset_deinit(&tree->calls);
    free(tree->by_stack);
    *tree = (struct call_tree){0};
}
