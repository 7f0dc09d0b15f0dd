#include "dwarfgen/passes/il_flow.h"

#include "base/search.h"

/* Up to these, the work for each instruction has a bound. Each sweep goes round one more loop. */
enum { SITE_LIMIT = 8192, CLAUSE_LIMIT = 256, SWEEP_LIMIT = 16 };

typedef VEC(struct il_edge) edge_list;

static bool is_site(const struct il_node *node)
{
    return !node->is_point && node->use.action >= IL_RETURN && node->use.action <= IL_THROW;
}

static bool falls_through(const struct il_node *node)
{
    enum il_action action = node->use.action;
    return node->is_point || (action >= IL_CALL && action <= IL_ACCESS) || action == IL_BRANCH ||
           action == IL_SWITCH;
}

static uint32_t node_at(const struct il_flow *flow, uint32_t il_offset)
{
    return (uint32_t)first_index(i, flow->nodes.count,
                                 flow->nodes.items[i].use.il_offset >= il_offset);
}

static bool read_nodes(struct method_work *w, struct il_flow *flow)
{
    const struct method_source *source = w->source;
    const struct sequence_point *point = source->points, *end = point + source->point_count;
    VEC(struct il_node) nodes = {0};
    struct cursor code = cursor_at(source->il, 0);
    bool is_one_file = true, follows_store = false;
    for (struct il_use use; il_next_use(&code, &use);) {
        for (; point < end && point->il_offset <= use.il_offset; point++) {
            is_one_file &= point->document == source->points->document;
            vec_push(&nodes, (struct il_node){{.il_offset = point->il_offset},
                                              .is_point = true,
                                              .follows_store = follows_store,
                                              .line = point->line});
        }
        follows_store = use.action == IL_STORE_LOCAL;
        bool is_field_of_this = use.action == IL_ACCESS && use.index && w->method->has_this;
        if (use.action >= IL_RETURN && !is_field_of_this)
            vec_push(&nodes, (struct il_node){use});
    }
    array_assign(&flow->nodes, &w->scratch, &nodes);
    vec_deinit(&nodes);
    return !code.failed && flow->nodes.count && is_one_file;
}

static bool read_clauses(struct method_work *w, struct il_flow *flow)
{
    struct il_clauses table = w->source->clauses;
    VEC(struct il_clause) clauses = {0};
    for (struct il_clause clause; il_next_clause(&table, &clause);)
        vec_push(&clauses, clause);
    array_assign(&flow->clauses, &w->scratch, &clauses);
    vec_deinit(&clauses);
    return flow->clauses.count <= CLAUSE_LIMIT;
}

static void add_edge(const struct il_flow *flow, edge_list *edges, uint32_t from, uint32_t to)
{
    if (from < flow->nodes.count && to < flow->nodes.count)
        vec_push(edges, (struct il_edge){from, to});
}

static bool protects(const struct il_clause *clause, uint32_t il_offset)
{
    return il_offset >= clause->try_start && il_offset < clause->try_end;
}

/* A `leave` goes to its target by way of the finally blocks, whose last instruction ends them. */
static void add_finally_edges(const struct il_flow *flow, edge_list *edges, uint32_t leave)
{
    struct il_use use = flow->nodes.items[leave].use;
    vec_each (clause, &flow->clauses) {
        if (!clause->is_finally || !protects(clause, use.il_offset) || protects(clause, use.index))
            continue;
        add_edge(flow, edges, leave, node_at(flow, clause->handler_start));
        add_edge(flow, edges, node_at(flow, clause->handler_end) - 1, node_at(flow, use.index));
    }
}

static int by_origin(const void *a, const void *b)
{
    return ORDER(((const struct il_edge *)a)->from, ((const struct il_edge *)b)->from);
}

static void find_edges(struct method_work *w, struct il_flow *flow)
{
    edge_list edges = {0};
    for (uint32_t i = 0; i < flow->nodes.count; i++) {
        struct il_use use = flow->nodes.items[i].use;
        if (falls_through(&flow->nodes.items[i]))
            add_edge(flow, &edges, i, i + 1);
        if (use.action == IL_BRANCH || use.action == IL_JUMP || use.action == IL_LEAVE)
            add_edge(flow, &edges, i, node_at(flow, use.index));
        if (use.action == IL_LEAVE)
            add_finally_edges(flow, &edges, i);
        for (uint32_t n = 0; use.action == IL_SWITCH && n < use.index; n++)
            add_edge(flow, &edges, i, node_at(flow, il_switch_target(w->source->il, use, n)));
    }
    if (flow->clauses.count) /* else they are in order */
        vec_sort(&edges, by_origin);
    array_assign(&flow->edges, &w->scratch, &edges);
    vec_deinit(&edges);
}

/* Hidden IL belongs to the statement before it if that leads to it, as with the parts of an await.
 * The catch block that the C# compiler adds to an async method belongs to none. What comes before
 * the first statement counts as part of it, unless it is the dispatch of a state machine. */
static void give_lines(struct method_work *w, struct il_flow *flow)
{
    struct il_node *nodes = flow->nodes.items;
    uint32_t *statements = arena_array(&w->scratch, uint32_t, flow->nodes.count), count = 0;
    for (size_t i = 0; i < flow->nodes.count; i++) {
        statements[i] = count += nodes[i].is_point;
        if (!count && !w->method->is_state_machine)
            nodes[i].line = w->source->points->line;
    }
    vec_each (edge, &flow->edges) {
        const struct il_node *from = &nodes[edge->from];
        struct il_node *to = &nodes[edge->to];
        if (!to->line && statements[edge->from] == statements[edge->to]) {
            to->line = from->line;
            to->is_cleanup = from->is_cleanup || from->use.action == IL_LEAVE;
        }
    }
}

static int by_line(const void *a, const void *b)
{
    return ORDER((*(struct il_node *const *)a)->line, (*(struct il_node *const *)b)->line);
}

static void list_sites_and_points(struct method_work *w, struct il_flow *flow)
{
    flow->sites.items = arena_array(&w->scratch, struct il_site, flow->nodes.count);
    flow->site_numbers = arena_array(&w->scratch, uint32_t, flow->nodes.count);
    flow->points.items = arena_array(&w->scratch, struct il_node *, w->source->point_count);
    size_t calls = 0;
    vec_each (node, &flow->nodes) {
        flow->site_numbers[node - flow->nodes.items] = (uint32_t)flow->sites.count;
        if (node->is_point)
            flow->points.items[flow->points.count++] = node;
        else if (is_site(node))
            flow->sites.items[flow->sites.count++] = (struct il_site){
                node, node->use.action == IL_CALL ? &w->source->calls[calls++] : NULL};
    }
    qsort(flow->points.items, flow->points.count, sizeof(struct il_node *), by_line);
    flow->words = flow->sites.count / 64 + 1;
}

bool il_flow_read(struct method_work *w, struct il_flow *out)
{
    *out = (struct il_flow){0};
    if (!w->source || !source_has_several_parts(w->source) || !read_nodes(w, out) ||
        !read_clauses(w, out))
        return false;
    list_sites_and_points(w, out);
    if (out->sites.count > SITE_LIMIT)
        return false;
    find_edges(w, out);
    give_lines(w, out);
    return true;
}

static uint64_t *set_ahead(const struct il_flow *flow, size_t node)
{
    return &flow->ahead[node * flow->words];
}

/* Whether that added anything. */
static bool unite(const struct il_flow *flow, uint64_t *set, const uint64_t *other)
{
    uint64_t added = 0;
    for (size_t i = 0; i < flow->words; i++) {
        added |= other[i] & ~set[i];
        set[i] |= other[i];
    }
    return added != 0;
}

/* Adds what can be next for code that gets to this node. Whether that added anything. */
static bool enter(const struct il_flow *flow, size_t index, uint64_t *set)
{
    const struct il_node *node = &flow->nodes.items[index];
    bool has_grown = !node->shows_in_code && unite(flow, set, set_ahead(flow, index));
    if (is_site(node)) {
        size_t site = flow->site_numbers[index];
        has_grown |= !site_set_has(set, site);
        site_set_add(set, site);
    }
    return has_grown;
}

void il_flow_solve(struct method_work *w, struct il_flow *flow)
{
    flow->ahead = arena_array(&w->scratch, uint64_t, flow->nodes.count * flow->words);
    bool has_loop = false, has_grown = true;
    vec_each (edge, &flow->edges)
        has_loop |= edge->to <= edge->from;
    for (unsigned sweep = 0; has_grown && sweep < (has_loop ? SWEEP_LIMIT : 1); sweep++) {
        has_grown = false;
        for (size_t i = flow->edges.count; i-- > 0;)
            has_grown |=
                enter(flow, flow->edges.items[i].to, set_ahead(flow, flow->edges.items[i].from));
    }
}

void il_flow_after(const struct il_flow *flow, const struct il_node *node, uint64_t *set)
{
    unite(flow, set, set_ahead(flow, (size_t)(node - flow->nodes.items)));
}

void il_flow_from_entry(const struct il_flow *flow, uint64_t *set)
{
    if (flow->nodes.items->is_point)
        il_flow_after(flow, flow->nodes.items, set);
    else
        enter(flow, 0, set);
}

static size_t first_point(const struct il_flow *flow, uint32_t line)
{
    return first_index(i, flow->points.count, flow->points.items[i]->line >= line);
}

/* The JIT moves the value of a local that is used once into the statement that uses it. The
 * statement that stored it then has no row, and its code comes after the row of this one. */
static void add_moved_sites(const struct il_flow *flow, const struct il_node *point,
                            const uint64_t *before, uint64_t *set)
{
    enum { NODE_LIMIT = 64 };
    size_t end = (size_t)(point - flow->nodes.items);
    for (size_t i = end, first = end > NODE_LIMIT ? end - NODE_LIMIT : 0; i-- > first;) {
        const struct il_node *node = &flow->nodes.items[i];
        if (!node->is_point)
            continue;
        if (node->shows_in_code || !flow->nodes.items[end].follows_store)
            return;
        for (size_t site = flow->site_numbers[i]; site < flow->site_numbers[end]; site++)
            if (site_set_has(before, site))
                site_set_add(set, site);
        end = i;
    }
}

void il_flow_from_line(const struct il_flow *flow, uint32_t line, const uint64_t *before,
                       uint64_t *set)
{
    enum { POINT_LIMIT = 64 }; /* more on one line are generated code */
    size_t first = first_point(flow, line), end = first_point(flow, line + 1);
    for (size_t i = first; i < end && end - first <= POINT_LIMIT; i++) {
        il_flow_after(flow, flow->points.items[i], set);
        add_moved_sites(flow, flow->points.items[i], before, set);
    }
}

/* Whether this stretch of IL can be the funclet whose first row has this line. */
static bool fits_handler(const struct il_flow *flow, uint32_t start, uint32_t end, uint32_t line)
{
    for (uint32_t i = node_at(flow, start), last = node_at(flow, end); i < last; i++) {
        const struct il_node *node = &flow->nodes.items[i];
        if (node->is_point && (node->line == line || node->shows_in_code))
            return node->line == line;
    }
    return line == 0;
}

static void enter_handler(const struct il_flow *flow, uint32_t start, uint32_t end, uint32_t line,
                          uint64_t *set)
{
    if (node_at(flow, start) < node_at(flow, end) && fits_handler(flow, start, end, line))
        enter(flow, node_at(flow, start), set);
}

void il_flow_from_handler(const struct il_flow *flow, uint32_t line, uint64_t *set)
{
    vec_each (clause, &flow->clauses) {
        enter_handler(flow, clause->filter_start, clause->handler_start, line, set);
        enter_handler(flow, clause->handler_start, clause->handler_end, line, set);
    }
}
