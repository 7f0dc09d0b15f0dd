/* placement.h: the place of each instruction of a method, and where its statements begin.
 *
 * An instruction that can be the newest of its frame in an exception or under another frame, such
 * as a call, is *pinned*: it has only what all the IL that can have made it has in common. Every
 * other one goes with the mark or pinned instruction that control last came by. Everything lives in
 * the work's scratch arena. */
#pragma once

#include "dwarfgen/lines/call_match.h"

struct insn_place {
    const struct source_place *place; /* never NULL once all is placed */
    uint32_t step;                    /* the one that a pinned instruction came from, or NO_STEP */
    uint32_t lead;                    /* how many instructions before it only prepare it */
    bool is_pinned : 1;
    bool is_marked : 1;   /* one of the JIT's statements begins here */
    bool is_merged : 1;   /* it is one call for several of the IL */
    bool can_be_seen : 1; /* in a stack trace: it calls, or can fault */
    bool has_effect : 1;  /* it can be seen, writes to memory, or may jump to a throw */
    bool leads_on : 1;    /* the next one runs exactly when this one has, unless that threw */
};

/* A breakpoint on this statement belongs at this instruction. */
struct statement_start {
    uint32_t insn;
    uint32_t order; /* among those of one instruction */
    const struct source_place *place;
    bool is_marked; /* the statement has a mark, here or later */
};

static inline int statement_start_compare(const void *a, const void *b)
{
    const struct statement_start *first = a, *second = b;
    return first->insn != second->insn ? ORDER(first->insn, second->insn)
                                       : ORDER(first->order, second->order);
}

struct placement {
    struct steps steps;
    struct code_blocks blocks;
    struct marks marks;
    struct insn_place *insns;
    bool *resumes;                        /* for each mark: its statement was under way already */
    ARRAY(struct statement_start) starts; /* by instruction, then order */
    bool is_recorded;                     /* else it stands on the compiler's rows */
};

/* pins.c: fills in the pinned instructions. */
void placement_pin(struct placement *p);
/* suspensions.c: gives the code that suspends a runtime-async method the place of its await. */
void placement_pin_suspensions(struct placement *p);
/* spread.c: places the others. */
void placement_spread(struct placement *p);
/* starts.c: lists the starts. */
void placement_find_starts(struct placement *p);
/* landing.c: gives each of several statements that start at one instruction its own, if it can. */
void placement_separate_starts(struct placement *p);
