/* starts.c: where a breakpoint on each statement belongs.
 *
 * An *anchor* is a mark, or an instruction that is pinned to one step. A statement without a mark
 * starts at an anchor that runs exactly when it does: one that the IL joins to it with no branch.
 */
#include "dwarfgen/lines/placement.h"

/* How many statements one anchor can start. */
enum { RUN_LIMIT = 32 };

struct anchor {
    uint32_t insn, step;
    bool is_mark, begins_run;
};

/* Statements that follow each other with no branch, as steps. */
struct run {
    uint32_t items[RUN_LIMIT];
    size_t count;
    bool follows_branch;
};

struct start_finder {
    struct placement *p;
    struct steps *steps;
    VEC(struct anchor) anchors;
    VEC(struct statement_start) starts;
    bool *is_anchor, *has_mark, *is_started; /* for each step */
};

static void add_anchor(struct start_finder *f, struct anchor anchor)
{
    vec_push(&f->anchors, anchor);
    f->is_anchor[anchor.step] |= anchor.begins_run;
    f->has_mark[anchor.step] |= anchor.begins_run && anchor.is_mark;
}

static void list_anchors(struct start_finder *f)
{
    const struct placement *p = f->p;
    uint32_t last_step = NO_STEP;
    for (uint32_t i = 0; i < f->steps->work->code.insns.count; i++) {
        for (uint32_t k = p->marks.first[i]; k < p->marks.first[i + 1]; k++) {
            const struct mark *mark = &p->marks.list.items[k];
            if (!mark->is_doubtful || !p->is_recorded)
                add_anchor(f, (struct anchor){i, mark->step, true, !p->resumes[k]});
        }
        if (p->blocks.items[p->blocks.of_insn[i]].first == i)
            last_step = NO_STEP;
        uint32_t step = p->insns[i].step;
        if (step != NO_STEP && step != last_step)
            add_anchor(f, (struct anchor){i, last_step = step, false, true});
    }
}

static bool is_statement(const struct start_finder *f, uint32_t index)
{
    const struct il_step *step = &f->steps->steps.items[index];
    return step->starts_statement && step->point;
}

/* The one step that leads here and nowhere else; or NO_STEP. A virtual call also leads to its
 * inlinee, although it may have other targets. */
static uint32_t sole_step_before(const struct steps *steps, uint32_t step)
{
    struct graph_vertices before = graph_neighbours(steps->graph.before, step);
    if (before.count != 1)
        return NO_STEP;
    bool enters_copy = steps->nodes.items[steps->steps.items[step].node].site == *before.items;
    return enters_copy || graph_neighbours(steps->graph.after, *before.items).count == 1
               ? *before.items
               : NO_STEP;
}

/* Newest first. */
static struct run find_run_before(const struct start_finder *f, const struct anchor *anchor)
{
    struct run run = {0};
    uint32_t step = anchor->step;
    if (!anchor->is_mark && f->has_mark[step])
        return run;
    for (size_t left = f->steps->steps.count; left && run.count < RUN_LIMIT; left--) {
        if (is_statement(f, step))
            run.items[run.count++] = step;
        uint32_t before = sole_step_before(f->steps, step);
        run.follows_branch = before == NO_STEP;
        if (before == NO_STEP || f->is_anchor[before] ||
            (f->steps->steps.items[before].must_show && step == step_after_call(before)))
            break;
        step = before;
    }
    return run;
}

static void add_start(struct start_finder *f, uint32_t insn, uint32_t order, uint32_t step)
{
    f->is_started[step] = true;
    vec_push(&f->starts, (struct statement_start){insn, order, steps_place(f->steps, step)});
}

/* Each anchor has room for the statements before it, then for those after it. */
static uint32_t first_order(const struct start_finder *f, const struct anchor *anchor)
{
    return (uint32_t)(anchor - f->anchors.items) * 2 * RUN_LIMIT;
}

/* A statement that begins a block in the IL begins it in the code too. */
static uint32_t find_run_start(struct start_finder *f, const struct anchor *anchor,
                               const struct run *run, const struct source_place *statement)
{
    struct insn_place *insns = f->p->insns;
    const struct code_block *block = &f->p->blocks.items[f->p->blocks.of_insn[anchor->insn]];
    if (anchor->is_mark)
        return anchor->insn;
    uint32_t start = anchor->insn - insns[anchor->insn].lead;
    if (!run->follows_branch || block->entry != BLOCK_FOLLOWS)
        return start;
    for (uint32_t i = block->first; i <= start; i++)
        if (insns[i].is_marked ||
            (i < start && insns[i].is_pinned && !place_holds(statement, insns[i].place)))
            return start;
    for (uint32_t i = block->first; i < start; i++)
        insns[i].place = insns[i].is_pinned ? insns[i].place : statement;
    return block->first;
}

/* What is inlined into a statement that began before this run belongs with that statement. */
static void start_run_before(struct start_finder *f, const struct anchor *anchor)
{
    struct run run = find_run_before(f, anchor);
    const struct source_place *own = steps_place(f->steps, anchor->step), *last = NULL;
    uint32_t insn = 0, order = first_order(f, anchor);
    for (size_t i = run.count; i-- > 0;) {
        const struct source_place *place = steps_place(f->steps, run.items[i]);
        if (place->caller && !place_holds(place->caller, own) &&
            !(last && place_holds(place->caller, last)))
            continue;
        if (!last)
            insn = find_run_start(f, anchor, &run, place);
        add_start(f, insn, order++, run.items[i]);
        last = place;
    }
}

static struct run find_run_after(const struct start_finder *f, const struct anchor *anchor)
{
    struct run run = {0};
    uint32_t step = anchor->step;
    for (size_t left = f->steps->steps.count; left && run.count < RUN_LIMIT; left--) {
        const struct il_step *here = &f->steps->steps.items[step];
        struct graph_vertices after = graph_neighbours(f->steps->graph.after, step);
        bool is_call_to_come = here->must_show && (anchor->is_mark || step != anchor->step);
        uint32_t next = after.count ? after.items[0] : NO_STEP;
        if (next == NO_STEP || sole_step_before(f->steps, next) != step || f->is_anchor[next] ||
            (is_call_to_come && next == step_after_call(step)))
            break;
        step = next;
        if (is_statement(f, step) && !f->is_started[step])
            run.items[run.count++] = step;
    }
    return run;
}

/* What is inlined into the anchor's statement starts right after the anchor, and a later statement
 * as late as it can, when the anchor's own work is done. */
static void start_run_after(struct start_finder *f, const struct anchor *anchor)
{
    struct run run = find_run_after(f, anchor);
    const struct code_block *block = &f->p->blocks.items[f->p->blocks.of_insn[anchor->insn]];
    uint32_t end = block->end;
    if (anchor < vec_last(&f->anchors) && anchor[1].insn < end)
        end = anchor[1].insn - (anchor[1].is_mark ? 0 : f->p->insns[anchor[1].insn].lead);
    uint32_t first =
        anchor->insn + 1 < block->end && anchor->insn < end ? anchor->insn + 1 : anchor->insn;
    if (first == anchor->insn && !anchor->is_mark)
        return;
    const struct source_place *own = steps_place(f->steps, anchor->step);
    uint32_t insn = first;
    for (size_t i = 0; i < run.count; i++) {
        uint32_t left = (uint32_t)(run.count - i);
        if (!place_holds(own, steps_place(f->steps, run.items[i])) && end > insn + left)
            insn = end - left;
        add_start(f, insn, first_order(f, anchor) + RUN_LIMIT + (uint32_t)i, run.items[i]);
    }
}

static int by_position(const void *a, const void *b)
{
    const struct statement_start *first = a, *second = b;
    return first->insn != second->insn ? ORDER(first->insn, second->insn)
                                       : ORDER(first->order, second->order);
}

/* Without a record only the compiler's own rows start a statement. */
static void start_at_rows(struct start_finder *f)
{
    vec_each (anchor, &f->anchors)
        if (anchor->is_mark && (anchor == f->anchors.items || anchor[-1].insn != anchor->insn))
            add_start(f, anchor->insn, 0, anchor->step);
}

void placement_find_starts(struct placement *p)
{
    struct arena *scratch = &p->steps.work->scratch;
    size_t count = p->steps.steps.count;
    struct start_finder f = {p, &p->steps, .is_anchor = arena_array(scratch, bool, 3 * count)};
    f.has_mark = f.is_anchor + count;
    f.is_started = f.has_mark + count;
    list_anchors(&f);
    if (p->is_recorded) {
        vec_each (anchor, &f.anchors)
            if (anchor->begins_run)
                start_run_before(&f, anchor);
        vec_each (anchor, &f.anchors)
            start_run_after(&f, anchor);
    } else {
        start_at_rows(&f);
    }
    vec_sort(&f.starts, by_position);
    array_assign(&p->starts, scratch, &f.starts);
    vec_deinit(&f.anchors);
    vec_deinit(&f.starts);
}
