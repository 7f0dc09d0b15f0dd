/* starts.c: where a breakpoint on each statement belongs.
 *
 * A statement without a mark starts near an anchor that runs exactly when it does: one that the IL
 * joins to it with no branch. Such statements in a row are a *run*. */
#include "dwarfgen/lines/anchors.h"

/* How many statements one anchor can start. */
enum { RUN_LIMIT = 32 };

struct run {
    uint32_t items[RUN_LIMIT]; /* steps */
    size_t count;
    size_t unchecked_count; /* of a run after an anchor: those before anything that can throw */
};

struct start_finder {
    struct placement *p;
    struct steps *steps;
    anchor_list anchors;
    VEC(struct statement_start) starts;
    bool *is_anchor, *has_mark, *is_started; /* for each step */
};

static bool is_statement(const struct start_finder *f, uint32_t index)
{
    const struct il_step *step = &f->steps->steps.items[index];
    return step->starts_statement && step->point;
}

/* A virtual call that has one inlinee, and no call in the code, was resolved for good. */
static bool is_unused(const struct steps *steps, uint32_t from, uint32_t to)
{
    const struct il_step *site = &steps->steps.items[from];
    return site->may_be_inlined && site->is_virtual && !site->has_call &&
           to == step_after_call(from);
}

/* The one step before or after this one, or NO_STEP. */
static uint32_t sole_neighbour(const struct steps *steps, uint32_t step, bool is_before)
{
    uint32_t found = NO_STEP;
    graph_each (other, is_before ? steps->graph.before : steps->graph.after, step) {
        if (is_before ? is_unused(steps, *other, step) : is_unused(steps, step, *other))
            continue;
        if (found != NO_STEP)
            return NO_STEP;
        found = *other;
    }
    return found;
}

/* The next step in that direction, if each runs whenever the other does; or NO_STEP. */
static uint32_t next_in_run(const struct steps *steps, uint32_t step, bool is_before)
{
    uint32_t other = sole_neighbour(steps, step, is_before);
    return other != NO_STEP && sole_neighbour(steps, other, !is_before) == step ? other : NO_STEP;
}

/* Newest first. */
static struct run find_run_before(const struct start_finder *f, const struct anchor *anchor)
{
    struct run run = {0};
    uint32_t step = anchor->step;
    if (anchor->resumes || (!anchor->is_mark && f->has_mark[step]))
        return run;
    for (size_t left = f->steps->steps.count; left && run.count < RUN_LIMIT; left--) {
        if (is_statement(f, step))
            run.items[run.count++] = step;
        step = next_in_run(f->steps, step, true);
        if (step == NO_STEP || f->is_anchor[step] || f->steps->steps.items[step].has_call)
            break;
    }
    return run;
}

static struct run find_run_after(const struct start_finder *f, const struct anchor *anchor)
{
    struct run run = {.unchecked_count = RUN_LIMIT};
    uint32_t step = anchor->step;
    for (size_t left = f->steps->steps.count; left && run.count < RUN_LIMIT; left--) {
        enum il_action action = f->steps->steps.items[step].action;
        bool is_check = action == IL_ELEMENT || action == IL_DIVIDE || action == IL_CHECKED;
        if (is_check && (anchor->is_mark || step != anchor->step) &&
            run.count < run.unchecked_count)
            run.unchecked_count = run.count;
        if (f->steps->steps.items[step].has_call && (anchor->is_mark || step != anchor->step))
            break;
        step = next_in_run(f->steps, step, false);
        if (step == NO_STEP || f->is_anchor[step])
            break;
        if (is_statement(f, step) && !f->is_started[step])
            run.items[run.count++] = step;
    }
    return run;
}

static void add_start(struct start_finder *f, uint32_t insn, uint32_t order, uint32_t step)
{
    f->is_started[step] = true;
    vec_push(&f->starts, (struct statement_start){insn, order, steps_place(f->steps, step),
                                                  f->steps->steps.items[step].is_marked});
}

/* Each anchor has room for the statements before it, then for those after it. */
static uint32_t first_order(const struct start_finder *f, const struct anchor *anchor)
{
    return (uint32_t)(anchor - f->anchors.items) * 2 * RUN_LIMIT + 1;
}

static uint32_t own_start(const struct start_finder *f, const struct anchor *anchor)
{
    return anchor->insn - (anchor->is_mark ? 0 : f->p->insns[anchor->insn].lead);
}

/* Passes over the instructions that put a call's result away. */
static uint32_t after_result(const struct start_finder *f, uint32_t insn, uint32_t limit)
{
    const struct method_work *w = f->steps->work;
    if (!insn || w->code.insns.items[insn - 1].flow != FLOW_CALL)
        return insn;
    register_set results = convention_of(w->arch).results;
    while (insn < limit && (w->code.insns.items[insn].reads & results) &&
           !f->p->insns[insn].is_pinned)
        results &= ~w->code.insns.items[insn++].writes;
    return insn;
}

/* The code since the last call or branch is all the run's, unless some other statement has an
 * anchor in it. */
static uint32_t find_early_start(const struct start_finder *f, const struct anchor *anchor)
{
    const struct method_work *w = f->steps->work;
    uint32_t own = own_start(f, anchor), insn = own;
    const struct anchor *before = anchor > f->anchors.items ? anchor - 1 : NULL;
    if (anchor->is_mark)
        return before && before->insn >= own - anchor->folded_count ? own
                                                                    : own - anchor->folded_count;
    for (; insn && f->p->insns[insn - 1].leads_on; insn--) {
        const struct insn *last = &w->code.insns.items[insn - 1];
        if (last->vaddr < w->layouts[0].prologue_end)
            break;
        if (last->flow == FLOW_CALL && !last->calls_barrier)
            return after_result(f, insn, own);
        if (before && before->insn >= insn - 1)
            return own;
    }
    return insn;
}

static bool has_work(const struct steps *steps, uint32_t statement)
{
    for (uint32_t i = statement;
         i < steps->steps.count && steps->steps.items[i].statement == statement; i++)
        if (steps->steps.items[i].action >= IL_CALL && steps->steps.items[i].action <= IL_THROW)
            return true;
    return false;
}

static void fill_places(struct start_finder *f, uint32_t first, uint32_t end,
                        const struct source_place *statement)
{
    for (uint32_t i = first; i < end; i++)
        if (!f->p->insns[i].is_pinned && !place_holds(statement, f->p->insns[i].place))
            f->p->insns[i].place = statement;
}

/* What is inlined into a statement that began before this run belongs with that statement. */
static void start_run_before(struct start_finder *f, const struct anchor *anchor)
{
    struct run run = find_run_before(f, anchor);
    if (!run.count)
        return;
    const struct source_place *own = steps_place(f->steps, anchor->step), *last = NULL;
    uint32_t insn = find_early_start(f, anchor), order = first_order(f, anchor);
    bool follows_work = anchor->is_mark;
    for (size_t i = run.count; i-- > 0;) {
        const struct source_place *place = steps_place(f->steps, run.items[i]);
        if (place->caller && !place_holds(place->caller, own) &&
            !(last && place_holds(place->caller, last)))
            continue;
        if (follows_work && place_holds(place, own))
            insn = own_start(f, anchor);
        if (!follows_work && place_holds(place, own))
            fill_places(f, insn, own_start(f, anchor), place);
        add_start(f, insn, order++, run.items[i]);
        follows_work |= has_work(f->steps, run.items[i]);
        last = place;
    }
}

/* The instruction after the last check or division before another statement's anchor. */
static uint32_t after_checks(const struct start_finder *f, const struct anchor *anchor,
                             uint32_t insn)
{
    const struct anchor *next = anchor + 1, *end = f->anchors.items + f->anchors.count;
    while (next < end && next->resumes)
        next++;
    for (uint32_t i = insn; f->p->insns[i].leads_on && (next == end || i < next->insn); i++) {
        const struct insn *code = &f->steps->work->code.insns.items[i];
        if (code->flow == FLOW_BRANCH || code->divides)
            insn = i + 1;
    }
    return insn;
}

/* What is inlined into the anchor's statement starts right after the anchor, and a later statement
 * as late as it can, when the anchor's own work is done. */
static void start_run_after(struct start_finder *f, const struct anchor *anchor)
{
    struct run run = find_run_after(f, anchor);
    const struct insn_place *insns = f->p->insns;
    bool has_effect = !anchor->is_mark && insns[anchor->insn].has_effect;
    if (!run.count || (has_effect && !insns[anchor->insn].leads_on))
        return;
    uint32_t insn = anchor->insn + has_effect, last = insn;
    uint32_t next = anchor < vec_last(&f->anchors) ? own_start(f, anchor + 1) : UINT32_MAX;
    while (insns[last].leads_on && last < next && !(insns[last].can_be_seen && last > anchor->insn))
        last++;
    const struct source_place *own = steps_place(f->steps, anchor->step);
    for (size_t i = 0; i < run.count; i++) {
        const struct source_place *place = steps_place(f->steps, run.items[i]);
        uint32_t left = (uint32_t)(run.count - i);
        if (!(place->caller && place_holds(place->caller, own)) && last > insn + left)
            insn = last - left;
        if (i == run.unchecked_count)
            insn = after_checks(f, anchor, insn);
        add_start(f, insn, first_order(f, anchor) + RUN_LIMIT + (uint32_t)i, run.items[i]);
    }
}

/* A breakpoint on the method, or on its first line, stops where the prologue ends. */
static void start_at_entry(struct start_finder *f)
{
    const struct method_work *w = f->steps->work;
    size_t insn = code_index(&w->code, w->layouts[0].prologue_end);
    if (insn == w->code.insns.count || !is_statement(f, 0) || !f->p->insns[insn].place->caller)
        return;
    vec_each (start, &f->starts)
        if (start->insn == insn && start->place == steps_place(f->steps, 0))
            return;
    add_start(f, (uint32_t)insn, 0, 0);
}

static void start_runs(struct start_finder *f)
{
    anchors_find(f->p, &f->anchors);
    vec_each (anchor, &f->anchors) {
        f->is_anchor[anchor->step] |= !anchor->resumes;
        f->has_mark[anchor->step] |= !anchor->resumes && anchor->is_mark;
    }
    vec_each (anchor, &f->anchors)
        start_run_before(f, anchor);
    vec_each (anchor, &f->anchors)
        start_run_after(f, anchor);
    start_at_entry(f);
    vec_sort(&f->starts, statement_start_compare);
}

/* Without a record only the compiler's own rows start a statement. */
static void start_at_rows(struct start_finder *f)
{
    vec_each (mark, &f->p->marks.list)
        if (mark == f->p->marks.list.items || mark[-1].insn != mark->insn)
            add_start(f, mark->insn, 0, mark->step);
}

void placement_find_starts(struct placement *p)
{
    struct arena *scratch = &p->steps.work->scratch;
    size_t count = p->steps.steps.count;
    struct start_finder f = {p, &p->steps, .is_anchor = arena_array(scratch, bool, 3 * count)};
    f.has_mark = f.is_anchor + count;
    f.is_started = f.has_mark + count;
    if (p->is_recorded)
        start_runs(&f);
    else
        start_at_rows(&f);
    array_assign(&p->starts, scratch, &f.starts);
    vec_deinit(&f.anchors);
    vec_deinit(&f.starts);
}
