/* landing.c: an instruction for each statement to stop at.
 *
 * A debugger shows one line for an address, and optimised code often starts several statements at
 * one: a caller's and its inlinee's first, or one that needed no code and the next. So each but the
 * last takes an instruction that changes only a register, and the others start after it. No stack
 * under a call or of an exception can show such an instruction. */
#include "dwarfgen/lines/placement.h"

static bool has_no_effect_to_see(const struct insn *insn)
{
    return insn->flow == FLOW_NEXT && !(insn->memory.access & ACCESS_WRITE);
}

/* `next` is the first start that wants a later instruction, or the end of the list. */
static bool can_move_on(const struct placement *p, uint32_t insn,
                        const struct statement_start *next)
{
    const struct code *code = &p->steps.work->code;
    return has_no_effect_to_see(&code->insns.items[insn]) &&
           insn + 1 < p->blocks.items[p->blocks.of_insn[insn]].end &&
           !p->insns[insn + 1].is_marked &&
           (next == p->starts.items + p->starts.count || next->insn > insn + 1);
}

/* A return needs no line of its own, since nothing is called from it and it cannot fault. */
static bool can_take(const struct placement *p, uint32_t insn, const struct source_place *statement)
{
    return !p->insns[insn].is_pinned || place_equals(p->insns[insn].place, statement) ||
           p->steps.work->code.insns.items[insn].flow == FLOW_RETURN;
}

void placement_separate_starts(struct placement *p)
{
    struct statement_start *start = p->starts.items, *end = start + p->starts.count;
    while (start < end) {
        uint32_t insn = start->insn;
        struct statement_start *next = start;
        while (next < end && next->insn == insn)
            next++;
        for (; start < next; start++) {
            bool is_last = start + 1 == next;
            start->insn = insn;
            if (!can_take(p, insn, start->place) || !(is_last || can_move_on(p, insn, next)))
                continue;
            p->insns[insn++].place = start->place;
        }
    }
}
