#include "dwarfgen/lines/anchors.h"

/* How many instructions after a mark are looked at. */
enum { LOOK_LIMIT = 200, SELECT_LIMIT = 12 };

/* Whether one step stands before another in the IL of the node that holds both. */
static bool comes_before(const struct steps *steps, uint32_t step, uint32_t other)
{
    while (step != NO_STEP && other != NO_STEP) {
        uint32_t node = steps->steps.items[step].node, other_node = steps->steps.items[other].node;
        if (node == other_node)
            return step < other;
        if (node > other_node)
            step = steps->nodes.items[node].site;
        else
            other = steps->nodes.items[other_node].site;
    }
    return false;
}

static bool is_in_earlier_statement(const struct source_place *place,
                                    const struct source_place *statement)
{
    place = place_at_depth(place, statement->depth);
    return place->node == statement->node && place->point && statement->point &&
           place->point < statement->point;
}

static bool has_other_mark(const struct marks *marks, uint32_t insn, uint32_t step)
{
    for (uint32_t i = marks->first[insn]; i < marks->first[insn + 1]; i++)
        if (marks->list.items[i].step != step)
            return true;
    return false;
}

/* The JIT may move the value of an earlier statement, calls and all, into the marked one, which
 * then begins after those. If a call was merged with another statement's, the mark serves for both
 * and is of no use: the result is then NO_STEP. */
static uint32_t find_true_start(struct placement *p, const struct mark *mark)
{
    const struct source_place *statement = steps_place(&p->steps, mark->step);
    uint32_t start = mark->insn;
    for (uint32_t i = mark->insn; i - mark->insn < LOOK_LIMIT; i++) {
        const struct insn_place *known = &p->insns[i];
        if (i > mark->insn && has_other_mark(&p->marks, i, mark->step))
            break;
        if (known->is_merged && !place_holds(statement, known->place))
            return NO_STEP;
        if (!known->leads_on)
            break;
        bool may_be_earlier = p->steps.work->code.insns.items[i].divides && known->is_pinned &&
                              known->step == NO_STEP && !place_holds(statement, known->place);
        if (may_be_earlier || comes_before(&p->steps, known->step, mark->step) ||
            (known->is_pinned && is_in_earlier_statement(known->place, statement)))
            start = i + 1;
    }
    return start;
}

/* Whether a branch in the IL decides if this step runs, and no marked statement lies between. */
static bool begins_arm(const struct steps *steps, uint32_t step)
{
    for (unsigned left = LOOK_LIMIT; left; left--) {
        struct graph_vertices before = graph_neighbours(steps->graph.before, step);
        if (before.count != 1)
            return false;
        const struct il_step *previous = &steps->steps.items[step = *before.items];
        if (previous->action == IL_BRANCH || previous->action == IL_SWITCH)
            return true;
        if (previous->has_call ||
            (previous->is_marked && previous->starts_statement && previous->action != IL_JUMP))
            return false;
    }
    return false;
}

static bool is_near_select(const struct placement *p, uint32_t insn)
{
    const struct code_block *block = &p->blocks.items[p->blocks.of_insn[insn]];
    uint32_t first = insn - block->first > SELECT_LIMIT ? insn - SELECT_LIMIT : block->first;
    for (uint32_t i = first; i < block->end && i < insn + SELECT_LIMIT; i++)
        if (p->steps.work->code.insns.items[i].selects)
            return true;
    return false;
}

/* The JIT may work out the arms of a short `if` or `switch`, and then pick one result without a
 * branch. Their marks then follow that of the condition in one block, and may have no code. */
static bool runs_on_other_paths(const struct placement *p, const struct anchor *anchor)
{
    const struct marks *marks = &p->marks;
    uint32_t insn = anchor->insn - anchor->folded_count;
    uint32_t marks_before = anchor->is_mark ? anchor->order : marks->first[insn + 1];
    uint32_t first_in_block = marks->first[p->blocks.items[p->blocks.of_insn[insn]].first];
    if (!begins_arm(&p->steps, anchor->step))
        return false;
    bool has_no_code = anchor->is_mark && anchor->order + 1 < marks->first[insn + 1];
    if (marks_before == first_in_block) /* what is left of an arm may stand where the ways meet */
        return has_no_code &&
               graph_neighbours(p->blocks.graph.before, p->blocks.of_insn[insn]).count > 1;
    return has_no_code || is_near_select(p, insn);
}

static void add_anchor(const struct placement *p, struct anchor anchor, anchor_list *out)
{
    if (anchor.insn != NO_STEP && !runs_on_other_paths(p, &anchor))
        vec_push(out, anchor);
}

static int by_position(const void *a, const void *b)
{
    const struct anchor *first = a, *second = b;
    if (first->insn != second->insn)
        return ORDER(first->insn, second->insn);
    return ORDER(first->order, second->order);
}

void anchors_find(struct placement *p, anchor_list *out)
{
    for (uint32_t i = 0; i < p->marks.list.count; i++) {
        const struct mark *mark = &p->marks.list.items[i];
        const struct il_step *step = &p->steps.steps.items[mark->step];
        bool is_aside = p->blocks.items[p->blocks.of_insn[mark->insn]].is_detour ||
                        (marks_is_aside(&p->marks, mark->step) && !step->starts_statement);
        uint32_t insn = mark->is_doubtful || is_aside ? NO_STEP : find_true_start(p, mark);
        add_anchor(p, (struct anchor){insn, mark->step, i, true, p->resumes[i], insn - mark->insn},
                   out);
    }
    uint32_t last_step = NO_STEP;
    for (uint32_t i = 0; i < p->steps.work->code.insns.count; i++) {
        uint32_t step = p->insns[i].step;
        if (step != NO_STEP && step != last_step)
            add_anchor(p, (struct anchor){i, last_step = step, UINT32_MAX}, out);
        if (!p->insns[i].leads_on)
            last_step = NO_STEP;
    }
    vec_sort(out, by_position);
}
