/* call_sites.h: the line of each call and return in a method's code, as far as its IL settles it.
 *
 * The compiler writes a row only if the JIT reports the very offset at which a statement's IL
 * starts, and nothing else at that address. So one call in ten of an optimised program has the line
 * of some statement before it. Following the code from each row, and the IL from that statement,
 * leaves few statements that can have made a call. The callee's name mostly picks one. */
#pragma once

#include "dwarfgen/passes/pass.h"

struct site_line {
    bool is_judged;    /* else the IL says nothing about this instruction */
    bool is_direct;    /* the statement names this call, so the call is on its usual path */
    bool may_keep_row; /* the line that the instruction has is among the possible ones */
    uint32_t line;     /* zero if several statements, or none, can have made it */
};

/* One for each instruction, in the scratch arena. NULL if there is no IL to follow. */
struct site_line *call_sites_judge(struct method_work *w);
