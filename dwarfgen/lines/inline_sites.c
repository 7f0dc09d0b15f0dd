#include "dwarfgen/lines/inline_sites.h"

/* The first and the last step that can be a copy's call. */
struct site_range {
    uint32_t first, last;
};

struct site_finder {
    struct steps *steps;
    const struct record_join *join;
    struct site_range *ranges; /* by node */
};

static bool can_call(const struct site_finder *f, uint32_t site, uint32_t node)
{
    const struct il_step *step = &f->steps->steps.items[site];
    const struct record_node *copy = f->steps->nodes.items[node].recorded;
    if (step->action != IL_CALL || step->is_dead ||
        (copy->call_token && copy->call_token != step->token))
        return false;
    return steps_may_call(f->steps, step, record_definition_of(f->join->record, copy->method));
}

/* A virtual call with few possible targets is inlined once for each. */
static bool can_share(const struct site_finder *f, uint32_t site, uint32_t node, uint32_t other)
{
    const struct step_node *nodes = f->steps->nodes.items;
    return f->steps->steps.items[site].is_virtual && can_call(f, site, node) &&
           nodes[node].recorded->method != nodes[other].recorded->method;
}

/* Gives each copy in turn the nearest call that fits, from one end of the parent. A copy that no
 * call can have made is passed over. False if the calls run out. */
static bool align(struct site_finder *f, const struct step_node *parent,
                  struct graph_vertices copies, bool is_backward)
{
    uint32_t count = parent->end_step - parent->first_step, position = 0, previous = 0;
    for (size_t i = 0; copies.items && i < copies.count; i++) {
        uint32_t node = copies.items[is_backward ? copies.count - 1 - i : i], site = 0;
        if (f->ranges[node].first == NO_STEP)
            continue;
        for (bool is_taken = previous != 0;; position++, is_taken = false) {
            if (position == count)
                return false;
            site = is_backward ? parent->end_step - 1 - position : parent->first_step + position;
            if (is_taken ? can_share(f, site, node, previous) : can_call(f, site, node))
                break;
        }
        *(is_backward ? &f->ranges[node].last : &f->ranges[node].first) = site;
        previous = node;
    }
    return true;
}

static bool has_possible_call(const struct site_finder *f, const struct step_node *parent,
                              uint32_t node, uint32_t *hint)
{
    uint32_t count = parent->end_step - parent->first_step;
    for (uint32_t i = 0; i < count; i++, *hint = (*hint + 1) % count)
        if (can_call(f, parent->first_step + *hint, node))
            return true;
    return false;
}

static void find_ranges(struct site_finder *f, const struct step_node *parent,
                        struct graph_vertices copies)
{
    struct site_range whole = {parent->first_step, parent->end_step - 1};
    uint32_t hint = 0;
    vec_each (node, &copies)
        f->ranges[*node] =
            has_possible_call(f, parent, *node, &hint) ? whole : (struct site_range){NO_STEP};
    bool is_aligned = align(f, parent, copies, false) && align(f, parent, copies, true);
    vec_each (node, &copies) {
        uint32_t offset = f->steps->nodes.items[*node].recorded->call_offset;
        uint32_t site = parent->il && offset < parent->il->code.size ? parent->step_at[offset] : 0;
        if (parent->il && offset < parent->il->code.size && can_call(f, site, *node))
            f->ranges[*node] = (struct site_range){site, site};
        else if (!is_aligned && f->ranges[*node].first != NO_STEP)
            f->ranges[*node] = whole;
    }
}

static void connect_site(struct steps *steps, struct step_node *node, uint32_t site,
                         graph_edges *edges)
{
    node->site = node->caller ? NO_STEP : site;
    node->caller = place_merge(node->caller, steps_place(steps, site), &steps->work->scratch);
    steps->steps.items[site].may_be_inlined = true;
    vec_push(edges, (struct graph_edge){site, node->first_step});
    for (uint32_t i = node->first_step; i < node->end_step; i++)
        if (steps->steps.items[i].action == IL_RETURN)
            vec_push(edges, (struct graph_edge){i, (uint32_t)step_after_call(site)});
}

/* The JIT replaces some intrinsics with calls, and may inline those. */
static void connect_stray(struct steps *steps, struct step_node *node, graph_edges *edges)
{
    const struct step_node *parent = &steps->nodes.items[node->recorded->parent];
    for (uint32_t site = parent->first_step; site < parent->end_step; site++) {
        const struct il_step *step = &steps->steps.items[site];
        if (step->action == IL_CALL && (step->may_expand || step->is_virtual || step->is_dead))
            connect_site(steps, node, site, edges);
    }
    node->site = NO_STEP;
    if (node->caller)
        return;
    struct source_place lineless = *steps_place(steps, parent->first_step);
    lineless.point = parent->source->is_stub ? lineless.point : NULL;
    node->caller = arena_copy(&steps->work->scratch, &lineless, 1, sizeof lineless);
}

static void connect_copy(struct site_finder *f, uint32_t index, graph_edges *edges)
{
    struct step_node *node = &f->steps->nodes.items[index];
    struct site_range range = f->ranges[index];
    for (uint32_t site = range.first; site <= range.last; site++)
        if (can_call(f, site, index))
            connect_site(f->steps, node, site, edges);
    if (!node->caller)
        connect_stray(f->steps, node, edges);
    if (node->site != NO_STEP && !f->steps->steps.items[node->site].is_virtual)
        f->steps->steps.items[node->site].is_inlined = true;
}

void inline_sites_connect(struct steps *steps, graph_edges *edges)
{
    size_t count = steps->nodes.count;
    if (count == 1)
        return;
    struct arena *scratch = &steps->work->scratch;
    struct site_finder f = {steps, steps->work->program->join,
                            arena_array(scratch, struct site_range, count)};
    graph_edges branches = {0};
    for (uint32_t i = 1; i < count; i++)
        vec_push(&branches, (struct graph_edge){steps->nodes.items[i].recorded->parent, i});
    struct flow_graph tree = graph_make(&branches, count, scratch);
    vec_deinit(&branches);

    for (uint32_t parent = 0; parent < count; parent++) {
        struct graph_vertices copies = graph_neighbours(tree.after, parent);
        if (!copies.count)
            continue;
        find_ranges(&f, &steps->nodes.items[parent], copies);
        vec_each (node, &copies)
            connect_copy(&f, *node, edges);
    }
}
