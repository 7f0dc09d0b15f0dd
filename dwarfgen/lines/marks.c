#include "dwarfgen/lines/marks.h"

/* How many steps before a mark may have been folded into its statement. */
enum { FOLD_LIMIT = 64 };

/* After the marks of the list, a set has one member for each other way into the code. */
static size_t entry_mark(const struct marks *marks, enum block_entry entry)
{
    return marks->list.count + entry;
}

static size_t mark_limit(const struct marks *marks)
{
    return entry_mark(marks, BLOCK_IS_STRAY) + 1;
}

static void list_marks(struct marks *marks, const struct record_body *body)
{
    struct method_work *w = marks->steps->work;
    size_t insn_count = w->code.insns.count;
    marks->list.items = arena_array(&w->scratch, struct mark, body->mapping_count);
    for (const struct record_mapping *mapping = body->mappings;
         mapping < body->mappings + body->mapping_count; mapping++) {
        const struct step_node *node = &marks->steps->nodes.items[mapping->node];
        uint64_t vaddr = w->method->code.start + mapping->code_offset;
        size_t insn = code_index(&w->code, vaddr);
        if (mapping->kind == RECORD_STATEMENT && insn < insn_count && node->il &&
            mapping->il_offset < node->il->code.size)
            marks->list.items[marks->list.count++] =
                (struct mark){(uint32_t)insn, node->step_at[mapping->il_offset]};
    }
    marks->first = arena_array(&w->scratch, uint32_t, insn_count + 1);
    for (uint32_t insn = 0, next = 0; insn <= insn_count; insn++) {
        while (next < marks->list.count && marks->list.items[next].insn < insn)
            next++;
        marks->first[insn] = next;
    }
}

/* If a line has fewer rows than statements, none of them is sure to have one. */
static void mark_steps(struct marks *marks)
{
    struct il_step *steps = marks->steps->steps.items;
    uint32_t *counts =
        arena_array(&marks->steps->work->scratch, uint32_t, marks->steps->steps.count);
    vec_each (mark, &marks->list)
        if (!mark->is_doubtful && !counts[mark->step]++)
            steps[mark->step].marked_at = mark->insn;
    vec_each (mark, &marks->list) {
        uint32_t choices = marks->first[mark->insn + 1] - marks->first[mark->insn];
        steps[mark->step].is_marked = counts[mark->step] >= (marks->are_alternatives ? choices : 1);
    }
}

static void pass_marks(const struct marks *marks, size_t insn, struct bits in_force)
{
    uint32_t first = marks->first[insn], end = marks->first[insn + 1];
    if (!marks->are_alternatives)
        first = end - 1;
    if (!marks->list.items[first].is_doubtful)
        bits_clear(in_force);
    for (uint32_t i = first; i < end; i++)
        bits_add(in_force, i);
}

static void pass_block(const struct marks *marks, size_t block, struct bits in_force)
{
    const struct code_block *code = &marks->blocks->items[block];
    bits_copy(in_force, marks->reaching[block]);
    for (uint32_t i = marks->first[code->first]; i < marks->first[code->end];
         i = marks->first[marks->list.items[i].insn + 1])
        pass_marks(marks, marks->list.items[i].insn, in_force);
}

static void find_reaching(struct marks *marks)
{
    const struct code_blocks *blocks = marks->blocks;
    struct bits out = bits_new(&marks->steps->work->scratch, mark_limit(marks));
    for (size_t i = 0; i < blocks->count; i++)
        if (blocks->items[i].entry != BLOCK_FOLLOWS)
            bits_add(marks->reaching[i], entry_mark(marks, blocks->items[i].entry));
    for (bool needs_sweep = true; needs_sweep;) {
        needs_sweep = false;
        for (size_t i = 0; i < blocks->count; i++) {
            pass_block(marks, i, out);
            graph_each (next, blocks->graph.after, i)
                needs_sweep |= bits_join(marks->reaching[*next], out) && *next <= i;
        }
    }
}

/* `await task` can be a statement that starts with the call of the intrinsic AsyncHelpers.Await:
 * the C# compiler may leave the task on the IL stack from an earlier statement. */
bool marks_is_aside(const struct marks *marks, size_t index)
{
    const struct il_step *step = &marks->steps->steps.items[index];
    return step->action == IL_END_HANDLER ||
           (step->action == IL_CALL && (!step->starts_statement || step->may_expand) &&
            marks->steps->work->method->identity->is_runtime_async);
}

static bool stops_search(const struct marks *marks, size_t step)
{
    return marks->steps->steps.items[step].is_marked && !marks_is_aside(marks, step);
}

/* A search through the steps, from those that a mark stands for. */
struct search {
    const struct marks *marks;
    size_t count;
};

static void search_add(struct search *s, size_t step)
{
    if (bits_has(s->marks->seen, step))
        return;
    bits_add(s->marks->seen, step);
    s->marks->steps->stack[s->count++] = (uint32_t)step;
}

static struct search search_begin(const struct marks *marks, size_t mark)
{
    struct search s = {marks};
    bits_clear(marks->seen);
    if (mark < marks->list.count)
        search_add(&s, marks->list.items[mark].step);
    else if (mark == entry_mark(marks, BLOCK_BEGINS_METHOD))
        search_add(&s, 0);
    else
        vec_each (handler, &marks->steps->handlers)
            search_add(&s, *handler);
    return s;
}

/* After a suspension, runtime async jumps from the method's entry to the middle of its code. */
static bool can_be_anywhere(const struct marks *marks, size_t mark)
{
    const struct managed_method *identity = marks->steps->work->method->identity;
    return mark == entry_mark(marks, BLOCK_IS_STRAY) ||
           (mark == entry_mark(marks, BLOCK_BEGINS_METHOD) && identity->is_runtime_async);
}

/* The one step before this one, or NO_STEP. Of a virtual call, only its inlinee counts. */
static uint32_t step_before(const struct steps *steps, uint32_t step)
{
    struct graph_vertices before = graph_neighbours(steps->graph.before, step);
    if (before.count == 2 && step && steps->steps.items[step - 1].may_be_inlined)
        return before.items[before.items[0] == step - 1];
    return before.count == 1 ? before.items[0] : NO_STEP;
}

static bool was_marked(const struct il_step *step, const struct mark *before)
{
    return step->is_marked && step->marked_at <= before->insn;
}

/* The JIT moves a value that is used once into the statement that uses it: that of a local, an
 * inlinee's argument, or what an inlinee returns. */
static void add_folded_values(const struct marks *marks, const struct mark *mark,
                              struct bits region)
{
    uint32_t marked = mark->step;
    const struct steps *steps = marks->steps;
    const struct il_step *items = steps->steps.items;
    for (uint32_t index = marked, left = FOLD_LIMIT; left; left--) {
        uint32_t before = step_before(steps, index);
        if (before == NO_STEP || (items[index].starts_statement && !items[index].follows_store &&
                                  items[before].node == items[index].node))
            return;
        index = before;
        const struct il_step *step = &items[index], *first = &items[step->statement];
        bool is_callers = step->node != items[marked].node &&
                          steps_node_holds(steps, step->node, items[marked].node);
        if (step->action == IL_BRANCH || step->action == IL_SWITCH ||
            (was_marked(first, mark) && !is_callers && !first->statement_returns))
            return;
        bits_add(region, index);
        if (was_marked(step, mark) && step->node <= items[marked].node)
            return;
    }
}

/* An inlinee's marked statements have their code elsewhere, but for what they return. */
static void add_region(const struct marks *marks, size_t mark, struct bits region)
{
    const struct steps *steps = marks->steps;
    if (mark == entry_mark(marks, BLOCK_IS_STRAY)) {
        bits_fill(region, steps->steps.count);
        return;
    }
    struct search s = search_begin(marks, mark);
    uint32_t node = 0;
    if (mark < marks->list.count) {
        node = steps->steps.items[marks->list.items[mark].step].node;
        if (steps->work->program->model->is_optimized)
            add_folded_values(marks, &marks->list.items[mark], region);
    }
    while (s.count) {
        uint32_t index = steps->stack[--s.count];
        const struct il_step *step = &steps->steps.items[index];
        const struct il_step *first = &steps->steps.items[step->statement];
        if (!first->is_marked || first->statement_returns || mark >= marks->list.count ||
            steps_node_holds(steps, step->node, node))
            bits_add(region, index);
        graph_each (next, steps->graph.after, index)
            if (!stops_search(marks, *next) ||
                !steps_node_holds(steps, steps->steps.items[*next].node, node))
                search_add(&s, *next);
    }
}

/* Whether the statement of `goal` can be the next marked one. The JIT may skip a condition whose
 * outcome it knows, and marks a caller's statement after those of its inlinee. */
static bool leads_to(const struct marks *marks, size_t mark, uint32_t goal)
{
    struct steps *steps = marks->steps;
    const struct source_place *place = steps_place(steps, goal);
    if (can_be_anywhere(marks, mark) ||
        (mark < marks->list.count &&
         place_holds(place, steps_place(steps, marks->list.items[mark].step))))
        return true;
    uint32_t node =
        mark < marks->list.count ? steps->steps.items[marks->list.items[mark].step].node : 0;
    for (struct search s = search_begin(marks, mark); s.count && !bits_has(marks->seen, goal);) {
        uint32_t from = steps->stack[--s.count];
        graph_each (next, steps->graph.after, from) {
            const struct il_step *step = &steps->steps.items[*next];
            if (!stops_search(marks, *next) || *next == goal ||
                (step->node != place->node && !steps_node_holds(steps, step->node, node)) ||
                steps->steps.items[step->statement].statement_branches ||
                place_holds(steps_place(steps, *next), place))
                search_add(&s, *next);
        }
    }
    return bits_has(marks->seen, goal);
}

static bool all_ways_lead_to(const struct marks *marks, size_t block, uint32_t goal,
                             struct bits out)
{
    graph_each (before, marks->blocks->graph.before, block) {
        pass_block(marks, *before, out);
        bool leads = bits_next(out, 0) == SIZE_MAX; /* nothing reaches padding */
        bits_each (mark, out)
            leads = leads || leads_to(marks, mark, goal);
        if (!leads)
            return false;
    }
    return true;
}

/* The IL of the statement that begins at this step, without the jump that ends it. */
static struct bytes statement_il(const struct steps *steps, uint32_t first)
{
    const struct step_node *node = &steps->nodes.items[steps->steps.items[first].node];
    uint32_t next = first + 1;
    while (next < node->end_step && steps->steps.items[next].statement == first &&
           steps->steps.items[next].action != IL_JUMP &&
           steps->steps.items[next].action != IL_LEAVE)
        next++;
    uint32_t start = steps->steps.items[first].il_offset;
    size_t end = next < node->end_step ? steps->steps.items[next].il_offset : node->il->code.size;
    return (struct bytes){node->il->code.data + start, end > start ? end - start : 0};
}

/* Whether an equal statement that has no mark can come instead, as in two cases of a `switch`. */
static bool has_twin(const struct marks *marks, size_t block, uint32_t step, struct bits region)
{
    const struct steps *steps = marks->steps;
    const struct il_step *items = steps->steps.items;
    if (!items[step].starts_statement || marks->are_alternatives)
        return false;
    struct bytes il = statement_il(steps, step);
    bits_clear(region);
    bits_each (mark, marks->reaching[block])
        add_region(marks, mark, region);
    bits_each (other, region) {
        if (items[other].node != items[step].node || !items[other].starts_statement ||
            items[other].is_marked || other == step)
            continue;
        struct bytes twin = statement_il(steps, (uint32_t)other);
        if (twin.size == il.size && memcmp(twin.data, il.data, il.size) == 0)
            return true;
    }
    return false;
}

/* A statement without code at the end of one block has its mark at the start of the next. The calls
 * of a method that only throws are merged even if the statements around them differ. */
static bool doubt_marks(struct marks *marks)
{
    struct bits out = bits_new(&marks->steps->work->scratch, mark_limit(marks));
    struct bits region = bits_new(&marks->steps->work->scratch, marks->steps->steps.count);
    bool has_doubt = false;
    for (size_t i = 0; i < marks->blocks->count; i++) {
        const struct code_block *block = &marks->blocks->items[i];
        uint32_t first = marks->first[block->first], end = marks->first[block->end];
        if (graph_neighbours(marks->blocks->graph.before, i).count < 2 || first == end ||
            (marks->are_alternatives &&
             marks->first[marks->list.items[first].insn + 1] > first + 1))
            continue;
        for (uint32_t k = first; k < end; k++) {
            struct mark *mark = &marks->list.items[k];
            if (all_ways_lead_to(marks, i, mark->step, out) &&
                !has_twin(marks, i, mark->step, region))
                break;
            has_doubt = mark->is_doubtful = true;
            if (!marks->are_alternatives)
                marks->steps->steps.items[mark->step].is_marked = false;
        }
    }
    /* The JIT marks a statement again after each branch that it adds within it. */
    vec_each (mark, &marks->list)
        mark->is_doubtful |=
            !marks->are_alternatives && !marks->steps->steps.items[mark->step].is_marked;
    return has_doubt;
}

void marks_read(struct steps *steps, const struct code_blocks *blocks,
                const struct record_body *body, bool is_exact, struct marks *out)
{
    struct arena *scratch = &steps->work->scratch;
    *out = (struct marks){steps, blocks, .are_alternatives = !is_exact};
    list_marks(out, body);
    mark_steps(out);
    out->seen = bits_new(scratch, steps->steps.count);
    out->reaching = arena_array(scratch, struct bits, blocks->count);
    for (size_t i = 0; i < blocks->count; i++)
        out->reaching[i] = bits_new(scratch, mark_limit(out));
    find_reaching(out);
    if (steps->work->program->model->is_optimized && doubt_marks(out)) {
        mark_steps(out);
        find_reaching(out);
    }
}

struct mark_cursor mark_cursor_new(const struct marks *marks)
{
    struct arena *scratch = &marks->steps->work->scratch;
    return (struct mark_cursor){marks, bits_new(scratch, mark_limit(marks)),
                                bits_new(scratch, marks->steps->steps.count)};
}

void mark_cursor_enter(struct mark_cursor *cursor, size_t block)
{
    struct bits reaching = cursor->marks->reaching[block];
    if (memcmp(cursor->in_force.words, reaching.words, reaching.count * sizeof *reaching.words) !=
        0)
        cursor->has_region = false;
    bits_copy(cursor->in_force, reaching);
}

void mark_cursor_pass(struct mark_cursor *cursor, size_t insn)
{
    if (!marks_at(cursor->marks, insn))
        return;
    pass_marks(cursor->marks, insn, cursor->in_force);
    cursor->has_region = false;
}

struct bits mark_cursor_region(struct mark_cursor *cursor)
{
    if (!cursor->has_region) {
        bits_clear(cursor->region);
        bits_each (mark, cursor->in_force)
            add_region(cursor->marks, mark, cursor->region);
    }
    cursor->has_region = true;
    return cursor->region;
}
