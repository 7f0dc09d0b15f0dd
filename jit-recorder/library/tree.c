#include "jit-recorder/library/tree.h"

#include "jit-recorder/record.h"

struct tree_candidate {
    jit_handle callee;
    uint32_t token; /* zero if unknown */
};

static void find_infos(struct recorder_thread *thread, struct inline_tree *tree)
{
    const struct compilation *c = &thread->compilation;
    tree->nodes[0].info = &c->root;
    for (struct tree_node *node = tree->nodes + 1; node < tree->nodes + tree->count; node++)
        for (size_t i = 0; i < c->inlinees.count && !node->info; i++)
            if (c->inlinees.items[i].method == node->method)
                node->info = &c->inlinees.items[i];
}

/* Links lead to later nodes for children and to earlier ones for siblings. So going backwards over
 * siblings, after all children are marked, reaches every node whose links are whole. */
static void follow_links(const struct jit_inline_node *reported, struct inline_tree *tree)
{
    for (uint32_t i = 0; i < tree->count; i++) {
        uint32_t child = reported[i].last_child;
        if (child > i && child < tree->count)
            tree->nodes[child].parent = i;
    }
    for (size_t i = tree->count - 1; i > 0; i--) {
        uint32_t sibling = reported[i].previous_sibling;
        if (sibling && sibling < i)
            tree->nodes[sibling].parent = tree->nodes[i].parent;
    }
}

/* Gives each node the events between the begin of its attempt and the decision. The root's are all
 * those before the first attempt that read any IL, or succeeded. */
static bool assign_events(const struct compilation *c, struct inline_tree *tree)
{
    const struct compile_event *begin = NULL, *end = c->events.items + c->events.count;
    struct tree_node *root = tree->nodes, *next = root + 1;
    root->events = c->events.items;
    root->events_end = end;
    size_t depth = 0;
    jit_handle asked = 0;
    vec_each (event, &c->events) {
        bool is_success = event->kind == EVENT_DECISION && event->value == INLINE_PASS;
        bool is_read = event->kind == EVENT_CALL || event->kind == EVENT_FIELD;
        if (depth && (is_success || is_read) && root->events_end == end)
            root->events_end = begin;

        if (event->kind == EVENT_BEGIN && depth++ == 0)
            begin = event;
        if (event->kind == EVENT_DECISION && depth-- == 0)
            return false;
        if (event->kind == EVENT_IL && depth == 1 && root->events_end != end)
            asked = event->method;
        if (event->kind == EVENT_DECISION && event->value == INLINE_CHECK_CAN_INLINE_SUCCESS &&
            !depth && asked)
            for (struct tree_node *later = next; later < root + tree->count; later++)
                later->may_be_late |= later->method == asked;
        if (is_success) {
            if (depth || next == root + tree->count || next->method != event->method)
                return false;
            next->events = begin + 1;
            next++->events_end = event;
        }
    }
    return !depth && next == root + tree->count;
}

bool tree_is_use(const struct compilation *c, const struct tree_node *node,
                 const struct compile_event *event)
{
    if (!event->scope || !node->info)
        return false;
    if (event->scope == node->info->scope)
        return true;
    /* The compiler's cache of IL is small, so a method may get a new scope at any time. */
    vec_each (info, &c->inlinees)
        if (info->scope == event->scope)
            return info->method == node->method;
    return false;
}

/* A call is judged right after the question about its token, or after it was devirtualized. The
 * callee is the method whose IL was judged: behind a guard, the decision names the virtual one. */
static void find_candidates(struct recorder_thread *thread, struct tree_node *node)
{
    size_t room = 0;
    for (const struct compile_event *event = node->events; event < node->events_end; event++)
        room += event->kind == EVENT_DECISION;
    node->candidates = arena_array(&thread->arena, struct tree_candidate, room);

    const struct compile_event *call = NULL;
    jit_handle callee = 0;
    bool is_devirtualized = false;
    for (const struct compile_event *event = node->events; event < node->events_end; event++) {
        if (event->kind == EVENT_CALL) {
            call = tree_is_use(&thread->compilation, node, event) ? event : NULL;
            is_devirtualized = false;
        } else if (event->kind == EVENT_IL) {
            callee = event->method;
        } else if (event->kind == EVENT_DEVIRTUALIZATION) {
            is_devirtualized = call && call->method == event->method;
        } else if (event->kind == EVENT_DECISION &&
                   event->value == INLINE_CHECK_CAN_INLINE_SUCCESS) {
            bool is_that_call = call && (is_devirtualized || call->method == event->method);
            node->candidates[node->candidate_count++] =
                (struct tree_candidate){callee, is_that_call ? call->token : 0};
        }
    }
}

/* The operand of the call, callvirt or newobj at `offset` in a node's IL, or zero. */
static uint32_t token_called_at(const struct tree_node *node, uint32_t offset)
{
    enum { CALL = 0x28, CALLVIRT = 0x6f, NEWOBJ = 0x73 };
    if (!node->info)
        return 0;
    struct cursor c = cursor_at((struct bytes){node->info->il, node->info->il_size}, offset);
    uint8_t opcode = cursor_u8(&c);
    return opcode == CALL || opcode == CALLVIRT || opcode == NEWOBJ ? cursor_u32(&c) : 0;
}

/* True if the call at the child's offset in `node` was a candidate for the child's method. */
static bool may_be_parent(const struct tree_node *node, const struct tree_node *child)
{
    uint32_t token = token_called_at(node, child->call_offset);
    for (size_t i = 0; token && i < node->candidate_count; i++) {
        const struct tree_candidate *candidate = &node->candidates[i];
        if (candidate->callee == child->method && (!candidate->token || candidate->token == token))
            return true;
    }
    return false;
}

static bool has_child_at(const struct inline_tree *tree, uint32_t parent, uint32_t before)
{
    const struct tree_node *child = &tree->nodes[before];
    for (const struct tree_node *node = tree->nodes + parent + 1; node < child; node++)
        if (node->parent == parent && node->call_offset == child->call_offset &&
            node->method == child->method)
            return true;
    return false;
}

/* Depth first means that a node's parent is on the path to the node before it. If two there have
 * such a call at the same offset, and neither is inlined yet, the deeper one's turn comes first. */
static uint32_t find_parent(const struct inline_tree *tree, uint32_t child)
{
    for (uint32_t i = child - 1;; i = tree->nodes[i].parent) {
        if (may_be_parent(&tree->nodes[i], &tree->nodes[child]) && !has_child_at(tree, i, child))
            return i;
        if (!i)
            return RECORD_UNKNOWN;
    }
}

/* The token that all the parent's candidates for this method have, or zero. */
static uint32_t common_token(const struct tree_node *parent, jit_handle method)
{
    const struct tree_candidate *found = NULL;
    for (size_t i = 0; i < parent->candidate_count; i++) {
        const struct tree_candidate *candidate = &parent->candidates[i];
        if (candidate->callee != method)
            continue;
        if (found && found->token != candidate->token)
            return 0;
        found = candidate;
    }
    return found ? found->token : 0;
}

bool tree_build(struct recorder_thread *thread, struct inline_tree *out)
{
    const struct compilation *c = &thread->compilation;
    const struct jit_inline_node *reported = (const struct jit_inline_node *)c->nodes.data;
    size_t count = c->nodes.size / sizeof *reported;
    if (!count)
        return false;
    struct tree_node *nodes = arena_array(&thread->arena, struct tree_node, count);
    *out = (struct inline_tree){nodes, count};
    nodes[0].method = c->root.method;
    for (size_t i = 1; i < count; i++) {
        nodes[i].method = reported[i].method;
        nodes[i].parent = RECORD_UNKNOWN;
        nodes[i].call_offset =
            thread->version->has_call_offsets ? reported[i].call_offset : RECORD_UNKNOWN;
    }
    find_infos(thread, out);
    follow_links(reported, out);
    out->has_events = assign_events(c, out);
    for (size_t i = 0; out->has_events && i < count; i++)
        find_candidates(thread, &nodes[i]);

    for (uint32_t i = 1; i < count; i++) {
        struct tree_node *node = &nodes[i];
        if (node->parent == RECORD_UNKNOWN && !thread->version->has_whole_links)
            node->parent = find_parent(out, i);
        if (node->parent >= i)
            return false;
        if (thread->version->has_call_offsets)
            node->call_token = token_called_at(&nodes[node->parent], node->call_offset);
        else if (!node->may_be_late)
            node->call_token = common_token(&nodes[node->parent], node->method);
    }
    return true;
}
