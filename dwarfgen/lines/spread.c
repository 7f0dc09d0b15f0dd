/* spread.c: carries places along the flow of control, from marks and pinned instructions to those
 * after them. The JIT orders blocks as it likes, so the code before a block says nothing of it. */
#include "dwarfgen/lines/placement.h"

/* Each sweep takes places along one more backward jump. */
enum { SWEEP_LIMIT = 6 };

struct spreader {
    struct placement *p;
    struct arena *scratch;
    const struct source_place **at_end; /* of each block */
    const struct source_place **places; /* of each instruction */
    const struct source_place *entry, *nowhere;
};

/* After a call in an inlinee, the code may already be the caller's again. */
static const struct source_place *pass_pin(const struct spreader *s,
                                           const struct source_place *current,
                                           const struct source_place *pinned)
{
    if (current->point && place_holds(current, pinned))
        return current;
    while (pinned->caller && !steps_node_holds(&s->p->steps, pinned->node, current->node))
        pinned = pinned->caller;
    return pinned;
}

static const struct source_place *pass_marks(struct spreader *s, size_t insn,
                                             const struct source_place *current)
{
    const struct marks *marks = &s->p->marks;
    uint32_t first = marks->first[insn], end = marks->first[insn + 1];
    for (uint32_t i = first; i < end; i++) {
        const struct mark *mark = &marks->list.items[i];
        const struct source_place *place = steps_place(&s->p->steps, mark->step);
        s->p->resumes[i] = current != s->entry && place_holds(place, current);
        if (mark->is_doubtful)
            current = place_merge(current, place, s->scratch);
        else if (i == first || !marks->are_alternatives)
            current = place;
    }
    return current;
}

static const struct source_place *enter_block(const struct spreader *s, size_t index)
{
    const struct code_blocks *blocks = &s->p->blocks;
    enum block_entry entry = blocks->items[index].entry;
    if (entry != BLOCK_FOLLOWS)
        return entry == BLOCK_BEGINS_METHOD ? s->entry : s->nowhere;
    if (!s->p->steps.work->program->model->is_optimized)
        return s->at_end[index - 1];
    const struct source_place *place = NULL;
    graph_each (before, blocks->graph.before, index)
        place = place_merge(place, s->at_end[*before], s->scratch);
    return place;
}

/* Where ways meet, the code up to the next pinned instruction is taken to lead to that. */
static void fill_from_pin(struct spreader *s, const struct code_block *block, size_t pin)
{
    const struct source_place *statement = place_at_depth(s->p->insns[pin].place, 0);
    for (size_t i = pin; i > block->first && !s->p->insns[i].is_marked; i--) {
        if (s->p->insns[i - 1].place || s->places[i - 1]->point)
            return;
        s->places[i - 1] = statement;
    }
}

static const struct source_place *pass_block(struct spreader *s, size_t index)
{
    const struct code_block *block = &s->p->blocks.items[index];
    const struct source_place *current = enter_block(s, index);
    bool is_reached = current != NULL;
    current = is_reached ? current : s->nowhere;
    for (size_t i = block->first; i < block->end; i++) {
        const struct insn_place *known = &s->p->insns[i];
        current = known->is_marked ? pass_marks(s, i, current) : current;
        is_reached |= known->is_marked;
        s->places[i] = known->place ? known->place : current;
        if (!known->place || !place_at_depth(known->place, 0)->point)
            continue;
        if (!current->point && current != s->entry)
            fill_from_pin(s, block, i);
        if (known->is_pinned)
            current = pass_pin(s, current, known->place);
        is_reached = true;
    }
    return is_reached ? current : NULL;
}

/* Padding goes with what is before it, so that it needs no row. */
static void fill_padding(struct spreader *s)
{
    const struct code_blocks *blocks = &s->p->blocks;
    const struct insn *insns = s->p->steps.work->code.insns.items;
    for (size_t i = 1; i < s->p->steps.work->code.insns.count; i++) {
        const struct code_block *block = &blocks->items[blocks->of_insn[i]];
        if (block->entry == BLOCK_FOLLOWS && !s->p->insns[i].place &&
            (!s->at_end[blocks->of_insn[i]] || insns[i].flow == FLOW_TRAP))
            s->places[i] = s->places[i - 1];
    }
}

void placement_spread(struct placement *p)
{
    struct method_work *w = p->steps.work;
    struct spreader s = {
        p, &w->scratch, arena_array(&w->scratch, const struct source_place *, p->blocks.count),
        arena_array(&w->scratch, const struct source_place *, w->code.insns.count)};
    struct source_place place = *steps_place(&p->steps, 0);
    s.entry = arena_copy(&w->scratch, &place, 1, sizeof place);
    place.point = NULL;
    s.nowhere = arena_copy(&w->scratch, &place, 1, sizeof place);
    p->resumes = arena_array(&w->scratch, bool, p->marks.list.count);

    bool needs_sweep = true;
    for (unsigned sweep = 0; needs_sweep && sweep < SWEEP_LIMIT; sweep++) {
        needs_sweep = false;
        for (size_t i = 0; i < p->blocks.count; i++) {
            const struct source_place *at_end = pass_block(&s, i);
            if (!place_equals(at_end, s.at_end[i]))
                graph_each (next, p->blocks.graph.after, i)
                    needs_sweep |= *next <= i;
            s.at_end[i] = at_end;
        }
    }
    fill_padding(&s);
    for (size_t i = 0; i < w->code.insns.count; i++)
        p->insns[i].place = s.places[i];
}
