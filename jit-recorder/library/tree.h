/* tree.h: puts the JIT's tree of inlined copies together with what it asked while it read each.
 *
 * The JIT first reads the compiled method's IL, and judges each call in it. Those that may be
 * inlined are its candidates. It then attempts them, depth first. An attempt reads the callee's IL,
 * which gives candidates of its own, and the attempts that succeed are the tree's nodes, in order.
 */
#pragma once

#include "jit-recorder/library/thread.h"

struct tree_node {
    jit_handle method;
    const struct jit_method_info *info; /* NULL if the JIT's question for the IL was not seen */
    uint32_t parent, call_offset, call_token;
    /* The events while its IL was read. */
    const struct compile_event *events, *events_end;
    struct tree_candidate *candidates;
    size_t candidate_count;
    bool may_be_late; /* since .NET 10, a call can become a candidate after its IL was read */
};

struct inline_tree {
    struct tree_node *nodes; /* in the thread's arena */
    size_t count;
    bool has_events; /* the successful attempts were the JIT's nodes */
};

/* False if the JIT reported no tree, or if a node's parent cannot be told. */
bool tree_build(struct recorder_thread *thread, struct inline_tree *out);
/* True if one of a node's events is about a token in its IL. */
bool tree_is_use(const struct compilation *c, const struct tree_node *node,
                 const struct compile_event *event);
