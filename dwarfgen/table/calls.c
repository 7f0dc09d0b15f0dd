#include "dwarfgen/table/calls.h"

#include "base/map.h"
#include "base/text.h"

/* One for each item of the table's code. Only those of bodies are used. */
struct node {
    const struct method *method;
    bool has_jumps;
    bool is_reached;          /* from a pointer, with no frame left on the way */
    bool is_entered_unseen;   /* by a pointer, or from a method that a stack may not show */
    bool has_several_jumpers; /* among those that are reached */
    struct node *jumper;
};

struct call_gatherer {
    struct table_contents *contents;
    struct node *nodes;
    struct intmap by_start;
    VEC(struct node *) to_follow;
};

static uint32_t index_of(const struct call_gatherer *g, const struct node *node)
{
    return (uint32_t)(node - g->nodes);
}

/* The method that a call goes to, or NULL. */
static struct node *callee_node(const struct call_gatherer *g, const struct call_site *call)
{
    struct node *node = intmap_get(&g->by_start, call->target).pointer;
    return node && node->method ? node : NULL;
}

/* The runtime may leave its frames out of the stack traces that it prints. */
static bool may_be_hidden(const struct method *method)
{
    const struct managed_method *identity = method->identity;
    return !identity || identity->is_stub || identity->is_hidden ||
           identity->users == USERS_METHODS;
}

static void reach(struct call_gatherer *g, struct node *node)
{
    if (!node->is_reached)
        vec_push(&g->to_follow, node);
    node->is_reached = true;
}

/* The runtime also decodes an unboxing stub, and calls its target by a pointer. */
static void follow(struct call_gatherer *g, struct node *node)
{
    bool is_plumbing = g->contents->code.items[index_of(g, node)].code.is_plumbing;
    vec_each (call, &node->method->calls) {
        struct node *callee = callee_node(g, call);
        if (!callee || (!call->is_jump && !may_be_hidden(node->method)))
            continue;
        reach(g, callee);
        callee->is_entered_unseen |= is_plumbing || !call->is_jump;
        callee->has_several_jumpers |= callee->jumper && callee->jumper != node;
        callee->jumper = node;
    }
}

static void add_traits(struct call_gatherer *g, const struct node *node)
{
    const struct method *method = node->method;
    unsigned traits = 0;
    if (method) {
        const struct managed_method *identity = method->identity;
        bool may_be_async =
            !identity || identity->is_runtime_async || text_equal(identity->name, "MoveNext");
        traits = (node->is_entered_unseen ? 0 : TRAIT_NO_POINTER) |
                 (node->is_reached ? 0 : TRAIT_NO_WAY_FROM_POINTER) |
                 (method->has_all_calls ? TRAIT_ALL_CALLS_LISTED : 0) |
                 (may_be_hidden(method) ? 0 : TRAIT_NEVER_HIDDEN) |
                 (method->is_exported ? TRAIT_EXPORTED : 0) | (may_be_async ? TRAIT_ASYNC : 0) |
                 (identity && identity->is_runtime_async ? TRAIT_RUNTIME_ASYNC : 0);
    }
    vec_push(&g->contents->traits, (uint8_t)traits);
    if (node->jumper && !node->has_several_jumpers && !node->is_entered_unseen)
        vec_push(&g->contents->sole_jumpers,
                 (struct table_jumper){index_of(g, node), index_of(g, node->jumper)});
}

/* The name of the native function at an address, or "". */
static const char *function_at(const struct call_gatherer *g, uint64_t vaddr)
{
    const struct node *node = intmap_get(&g->by_start, vaddr).pointer;
    return node ? g->contents->code.items[index_of(g, node)].name : "";
}

/* Since .NET 11 an interface call goes straight to a helper, which jumps to the method. The
 * tracing agent wraps the helpers that throw. */
static enum call_target kind_of_helper(const char *name)
{
    name = text_after(name, "__wrap_") ? text_after(name, "__wrap_") : name;
    if (text_after(name, "RhpInterfaceDispatch"))
        return CALLEE_IS_POINTER;
    return text_after(name, "RhpThrow") || text_after(name, "RhpRethrow") ? CALLEE_IS_THROW
                                                                          : CALLEE_IS_NATIVE;
}

/* The many calls that allocate, or store a reference, lead only to exported methods. */
static bool is_worth_listing(const struct table_call *call, const char *function)
{
    return call->is_jump || call->kind != CALLEE_IS_NATIVE ||
           !(text_after(function, "RhpNew") || strstr(function, "AssignRef"));
}

static void add_call(struct call_gatherer *g, const struct call_site *site)
{
    const struct node *callee = callee_node(g, site);
    struct table_call call = {site->vaddr + site->size, CALLEE_IS_POINTER, 0, site->is_jump};
    if (callee) {
        call.kind = CALLEE_IS_METHOD;
        call.callee = index_of(g, callee);
    } else if (site->target) {
        const char *function = function_at(g, site->target);
        call.kind = kind_of_helper(function);
        if (!is_worth_listing(&call, function))
            return;
    }
    bool is_plain =
        !call.is_jump && call.kind != CALLEE_IS_POINTER && !(callee && callee->has_jumps);
    table_call_list *list = is_plain ? &g->contents->plain_calls : &g->contents->calls;
    vec_push(list, call);
}

static void make_nodes(struct call_gatherer *g, const struct model *model)
{
    g->nodes = memory_zeroed(g->contents->code.count, sizeof *g->nodes);
    vec_each (item, &g->contents->code)
        intmap_slot(&g->by_start, item->code.start)->pointer =
            &g->nodes[item - g->contents->code.items];
    vec_each (method, &model->methods) {
        struct node *node = intmap_get(&g->by_start, (*method)->code.start).pointer;
        if (!node)
            continue;
        node->method = *method;
        vec_each (call, &(*method)->calls)
            node->has_jumps |= call->is_jump;
        node->is_entered_unseen = (*method)->may_have_pointer || (*method)->is_exported;
        if (node->is_entered_unseen)
            reach(g, node);
    }
}

void table_add_calls(const struct model *model, struct table_contents *contents)
{
    struct call_gatherer g = {contents};
    make_nodes(&g, model);
    while (g.to_follow.count)
        follow(&g, g.to_follow.items[--g.to_follow.count]);
    for (size_t i = 0; i < contents->code.count; i++)
        add_traits(&g, &g.nodes[i]);
    vec_each (method, &model->methods)
        vec_each (call, &(*method)->calls)
            add_call(&g, call);
    vec_deinit(&g.to_follow);
    intmap_deinit(&g.by_start);
    free(g.nodes);
}
