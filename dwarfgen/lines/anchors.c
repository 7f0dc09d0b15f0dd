#include "dwarfgen/lines/anchors.h"

/* How many instructions after a mark are looked at. */
enum { LOOK_LIMIT = 200 };

static bool comes_before(const struct source_place *place, const struct source_place *statement)
{
    place = place_at_depth(place, statement->depth);
    return place->node == statement->node && place->point && place->point < statement->point;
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
        if (i > mark->insn && known->is_marked)
            break;
        if (known->is_merged && !place_holds(statement, known->place))
            return NO_STEP;
        if (known->can_be_seen && place_holds(statement, known->place))
            break;
        if (!known->leads_on)
            break;
        if (known->is_pinned && statement->point && comes_before(known->place, statement))
            start = i + 1;
    }
    return start;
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
        uint32_t insn = mark->is_doubtful ? NO_STEP : find_true_start(p, mark);
        if (insn != NO_STEP)
            vec_push(out, (struct anchor){insn, mark->step, i, true, p->resumes[i]});
    }
    uint32_t last_step = NO_STEP;
    for (uint32_t i = 0; i < p->steps.work->code.insns.count; i++) {
        uint32_t step = p->insns[i].step;
        if (step != NO_STEP && step != last_step)
            vec_push(out, (struct anchor){i, last_step = step, UINT32_MAX});
        if (!p->insns[i].leads_on)
            last_step = NO_STEP;
    }
    vec_sort(out, by_position);
}
