#include "dwarfgen/lines/steps.h"

#include "base/search.h"
#include "dwarfgen/lines/inline_sites.h"

/* A method beyond these is treated as one without IL. The JIT inlines 20 levels deep. */
enum { IL_SIZE_LIMIT = 4 << 20, DEPTH_LIMIT = 100, CLAUSE_LIMIT = 1000 };

/* What `step_at` holds before it is filled. */
enum { NEEDS_STEP = 1, BEGINS_HANDLER = 2 };

struct step_reader {
    struct steps *steps;
    VEC(struct il_step) list;
    VEC(uint32_t) handlers;
    graph_edges edges;
};

/* The compiler's answer for a token. Several answers count as none. */
static const struct record_use *find_use(const struct record_node *node, uint32_t token,
                                         bool *is_ambiguous)
{
    size_t i = first_index(k, node->use_count, node->uses[k].token >= token);
    if (i == node->use_count || node->uses[i].token != token)
        return NULL;
    *is_ambiguous = i + 1 < node->use_count && node->uses[i + 1].token == token;
    return &node->uses[i];
}

static void describe_call(const struct steps *steps, const struct record_node *node, uint32_t token,
                          struct il_step *step)
{
    bool is_ambiguous = false;
    const struct record_use *use = find_use(node, token, &is_ambiguous);
    step->token = token;
    if (step->opcode == IL_OP_CALLI) {
        step->is_virtual = true;
    } else if (!use || is_ambiguous || use->kind == RECORD_USE_FIELD) {
        step->is_dead = !use && node->has_uses;
        step->may_expand = !step->is_dead;
    } else {
        const struct recorded_callee *callee = &steps->work->program->join->callees[use->value];
        step->operand = use->value;
        step->is_virtual =
            callee->is_virtual && (step->opcode == IL_OP_CALLVIRT || !callee->has_il);
        step->may_expand = callee->has_il ? use->kind == RECORD_USE_INTRINSIC : !callee->is_virtual;
    }
}

static void describe_field(const struct record_node *node, uint32_t token, struct il_step *step)
{
    bool is_ambiguous = false;
    const struct record_use *use = find_use(node, token, &is_ambiguous);
    step->is_dead = !use && node->has_uses;
    if (use && !is_ambiguous && use->kind == RECORD_USE_FIELD)
        step->operand = use->value;
}

static const struct source_point *point_at(const struct node_source *source, uint32_t il_offset)
{
    size_t next =
        first_index(i, source->points.count, source->points.items[i].il_offset > il_offset);
    return next ? &source->points.items[next - 1] : NULL;
}

/* A handler that the C# compiler wrote, as for `using`, has no point. The one before it is that of
 * the block's last statement, which need not have run. Only a `foreach` ends on its own line. */
static bool keeps_line_in_handler(const struct step_node *node, uint32_t handler_start,
                                  const struct source_point *point)
{
    for (size_t i = 0; i < node->il->clause_count; i++) {
        const struct record_clause *clause = &node->il->clauses[i];
        const struct source_point *first = point_at(node->source, clause->try_start);
        if (clause->handler_start == handler_start || clause->filter_start == handler_start)
            return clause->is_finally && first && point->line <= first->line;
    }
    return true;
}

static void note_handlers(struct step_node *node)
{
    for (size_t i = 0; i < node->il->clause_count; i++) {
        const struct record_clause *clause = &node->il->clauses[i];
        if (clause->handler_start < node->il->code.size &&
            clause->filter_start < node->il->code.size)
            node->step_at[clause->handler_start] = node->step_at[clause->filter_start] =
                BEGINS_HANDLER;
    }
}

static bool needs_step(enum il_action action)
{
    return action >= IL_RETURN;
}

static void add_step(struct step_reader *r, struct il_step step)
{
    if (step.statement == NO_STEP)
        step.statement = (uint32_t)r->list.count;
    vec_push(&r->list, step);
    struct il_step *first = &r->list.items[step.statement];
    first->statement_returns |= step.action == IL_RETURN;
    first->statement_branches |= step.action == IL_BRANCH || step.action == IL_SWITCH;
}

/* Jumps keep their target in `operand` until the edges are made. */
static bool read_instructions(struct step_reader *r, uint32_t index)
{
    struct step_node *node = &r->steps->nodes.items[index];
    const struct source_point *next = node->source->points.items, *point = NULL;
    const struct source_point *end = next + node->source->points.count;
    struct cursor code = cursor_at(node->il->code, 0);
    struct il_use use, last = {0};
    for (unsigned opcode, last_opcode = 0; il_next_instruction(&code, &use, &opcode);
         last = use, last_opcode = opcode) {
        uint32_t note = node->step_at[use.il_offset];
        for (size_t at = use.il_offset; at < code.pos; at++)
            node->step_at[at] = (uint32_t)r->list.count;
        struct il_step step = {index, use.il_offset, NO_STEP, RECORD_UNKNOWN, .action = use.action};
        if (next && next < end && next->il_offset <= use.il_offset) {
            do
                point = next++;
            while (next < end && next->il_offset <= use.il_offset);
            step.starts_statement = point->starts_statement;
        } else if (note == BEGINS_HANDLER) {
            point = point && keeps_line_in_handler(node, use.il_offset, point) ? point : NULL;
        } else if (use.il_offset) {
            if (!note && !needs_step(use.action))
                continue;
            step.statement = vec_last(&r->list)->statement;
        }
        step.point = point;
        step.opcode = (uint8_t)opcode;
        step.follows_store = last.action == IL_STORE_LOCAL;
        step.may_use_this = last_opcode == IL_OP_LDARG_0 || opcode == IL_OP_STFLD;
        if (use.action == IL_CALL)
            describe_call(r->steps, node->recorded, use.index, &step);
        else if (use.action == IL_FIELD)
            describe_field(node->recorded, use.index, &step);
        else
            step.operand = use.index;
        add_step(r, step);
    }
    return !code.failed;
}

/* A body that is not known may do anything. A last step makes sure that each has one after it. */
static bool read_node(struct step_reader *r, uint32_t index)
{
    struct step_node *node = &r->steps->nodes.items[index];
    node->first_step = (uint32_t)r->list.count;
    struct il_step unknown = {
        index, 0, NO_STEP, RECORD_UNKNOWN, .action = IL_CALL, .may_expand = true};
    if (!node->il)
        add_step(r, unknown);
    else if (!read_instructions(r, index))
        return false;
    if (!node->il || node->step_at[node->il->code.size - 1] == r->list.count ||
        il_action_goes_on(vec_last(&r->list)->action))
        add_step(r, (struct il_step){index, 0, NO_STEP, .action = IL_RETURN});
    node->end_step = (uint32_t)r->list.count;
    return true;
}

static uint32_t step_at(const struct step_node *node, uint32_t il_offset)
{
    return il_offset < node->il->code.size ? node->step_at[il_offset] : node->end_step - 1;
}

static void add_edge(struct step_reader *r, uint32_t from, uint32_t to)
{
    vec_push(&r->edges, (struct graph_edge){from, to});
}

static bool is_within(uint32_t offset, uint32_t start, uint32_t end)
{
    return offset >= start && offset < end;
}

/* The code may run a copy of a `finally` block in line, or call the block as a funclet, which shows
 * no call of its own here. So a `leave` goes through each such block, and also straight on. */
static void add_leave_edges(struct step_reader *r, const struct step_node *node, uint32_t leave)
{
    const struct il_step *steps = r->steps->steps.items;
    uint32_t target = steps[leave].operand, from = leave;
    add_edge(r, leave, step_at(node, target));
    for (size_t i = 0; i < node->il->clause_count; i++) {
        const struct record_clause *clause = &node->il->clauses[i];
        if (!clause->is_finally || is_within(target, clause->try_start, clause->try_end) ||
            !is_within(steps[leave].il_offset, clause->try_start, clause->try_end))
            continue;
        uint32_t first = step_at(node, clause->handler_start);
        add_edge(r, leave, first);
        if (from != leave)
            add_edge(r, from, first);
        /* The C# compiler ends a block with its one `endfinally`. */
        from = clause->handler_end ? step_at(node, clause->handler_end - 1) : first;
        add_edge(r, from, step_at(node, target));
    }
}

static void add_own_edges(struct step_reader *r, const struct step_node *node)
{
    for (uint32_t i = node->first_step; i < node->end_step; i++) {
        const struct il_step *step = &r->steps->steps.items[i];
        if (il_action_goes_on(step->action) && !step->is_inlined)
            add_edge(r, i, i + 1);
        if (step->action == IL_BRANCH || step->action == IL_JUMP)
            add_edge(r, i, step_at(node, step->operand));
        else if (step->action == IL_LEAVE)
            add_leave_edges(r, node, i);
        struct il_use use = {step->action, step->operand, step->il_offset};
        for (uint32_t k = 0; step->action == IL_SWITCH && k < step->operand; k++)
            add_edge(r, i, step_at(node, il_switch_target(node->il->code, use, k)));
    }
    for (size_t i = 0; node->il && i < node->il->clause_count; i++) {
        vec_push(&r->handlers, step_at(node, node->il->clauses[i].handler_start));
        vec_push(&r->handlers, step_at(node, node->il->clauses[i].filter_start));
    }
}

/* A call of the method itself in last position becomes a jump to its start. */
static void add_recursion_edges(struct step_reader *r)
{
    const struct record *record = r->steps->work->program->join->record;
    const struct record_node *root = r->steps->nodes.items->recorded;
    if (!root->has_uses)
        return;
    vec_each (step, &r->steps->steps)
        if (step->action == IL_CALL && step->operand == record_definition_of(record, root->method))
            add_edge(r, (uint32_t)(step - r->steps->steps.items), 0);
}

static bool set_up_nodes(struct steps *steps, const struct record_body *body,
                         const struct record_il *ils, const struct node_source *const *sources)
{
    struct arena *scratch = &steps->work->scratch;
    size_t il_size = 0;
    steps->nodes.items = arena_array(scratch, struct step_node, body->node_count);
    steps->nodes.count = body->node_count;
    for (size_t i = 0; i < body->node_count; i++) {
        struct step_node *node = &steps->nodes.items[i];
        const struct record_node *recorded = &body->nodes[i];
        *node = (struct step_node){recorded, .source = sources[i], .site = NO_STEP};
        node->depth = i ? steps->nodes.items[recorded->parent].depth + 1 : 0;
        if (recorded->il != RECORD_UNKNOWN && ils[recorded->il].code.size)
            node->il = &ils[recorded->il];
        il_size += node->il ? node->il->code.size : 1;
        if (il_size > IL_SIZE_LIMIT || node->depth > DEPTH_LIMIT ||
            (node->il && node->il->clause_count > CLAUSE_LIMIT))
            return false;
        if (node->il)
            node->step_at = arena_array(scratch, uint32_t, node->il->code.size);
    }
    for (const struct record_mapping *mapping = body->mappings;
         mapping < body->mappings + body->mapping_count; mapping++) {
        const struct step_node *node = &steps->nodes.items[mapping->node];
        if (mapping->kind == RECORD_STATEMENT && node->il &&
            mapping->il_offset < node->il->code.size)
            node->step_at[mapping->il_offset] = NEEDS_STEP;
    }
    vec_each (node, &steps->nodes)
        if (node->il)
            note_handlers(node);
    return true;
}

bool steps_read(struct method_work *w, const struct record_body *body, const struct record_il *ils,
                const struct node_source *const *sources, struct steps *out)
{
    *out = (struct steps){w};
    struct step_reader r = {out};
    bool ok = set_up_nodes(out, body, ils, sources);
    for (uint32_t i = 0; ok && i < body->node_count; i++)
        ok = read_node(&r, i);
    if (ok) {
        array_assign(&out->steps, &w->scratch, &r.list);
        inline_sites_connect(out, &r.edges);
        vec_each (node, &out->nodes)
            add_own_edges(&r, node);
        add_recursion_edges(&r);
        array_assign(&out->handlers, &w->scratch, &r.handlers);
        out->graph = graph_make(&r.edges, out->steps.count, &w->scratch);
        out->stack = arena_array(&w->scratch, uint32_t, out->steps.count + 1);
    }
    vec_deinit(&r.list);
    vec_deinit(&r.handlers);
    vec_deinit(&r.edges);
    return ok;
}

const struct source_place *steps_place(struct steps *steps, size_t step)
{
    struct il_step *first = &steps->steps.items[steps->steps.items[step].statement];
    const struct step_node *node = &steps->nodes.items[first->node];
    if (node->source->is_stub && node->caller)
        return node->caller;
    if (!first->place) {
        struct source_place place = {node->caller, first->point, first->node,
                                     node->recorded->method,
                                     node->caller ? node->caller->depth + 1 : 0};
        first->place = arena_copy(&steps->work->scratch, &place, 1, sizeof place);
    }
    return first->place;
}

bool steps_node_holds(const struct steps *steps, uint32_t node, uint32_t inner)
{
    while (inner > node)
        inner = steps->nodes.items[inner].recorded->parent;
    return inner == node;
}

bool steps_may_call(const struct steps *steps, const struct il_step *step, uint32_t definition)
{
    const struct recorded_callee *callees = steps->work->program->join->callees;
    if (step->operand == RECORD_UNKNOWN || step->operand == definition)
        return true;
    return step->is_virtual && callees[step->operand].name == callees[definition].name;
}

static bool is_barred(const struct steps *steps, size_t from, size_t to)
{
    return steps->steps.items[from].must_show && to == step_after_call(from);
}

static void add_reachable(const struct steps *steps, size_t start, bool is_backward,
                          struct bits set)
{
    if (bits_has(set, start))
        return;
    bits_add(set, start);
    struct graph_side side = is_backward ? steps->graph.before : steps->graph.after;
    steps->stack[0] = (uint32_t)start;
    for (size_t count = 1; count;) {
        uint32_t step = steps->stack[--count];
        graph_each (next, side, step) {
            if (bits_has(set, *next) ||
                (is_backward ? is_barred(steps, *next, step) : is_barred(steps, step, *next)))
                continue;
            bits_add(set, *next);
            steps->stack[count++] = *next;
        }
    }
}

void steps_add_from(const struct steps *steps, size_t step, struct bits set)
{
    add_reachable(steps, step, false, set);
}

void steps_add_after(const struct steps *steps, size_t call, struct bits set)
{
    if (steps->steps.items[call].action == IL_CALL)
        add_reachable(steps, step_after_call(call), false, set);
}

void steps_add_before(const struct steps *steps, size_t step, struct bits set)
{
    add_reachable(steps, step, true, set);
}
