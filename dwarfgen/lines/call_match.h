/* call_match.h: pairs the calls in the machine code with those in the IL.
 *
 * The JIT may copy, merge and drop calls, but keeps their order. So the two flows are followed side
 * by side, forwards and backwards, which needs no mark. Marks then choose among what is left. An IL
 * call that this would leave without code was merged with another, and stays possible there. */
#pragma once

#include "dwarfgen/lines/callees.h"
#include "dwarfgen/lines/marks.h"

typedef ARRAY(uint32_t) step_list;

struct call_match {
    struct callee *callees; /* for each instruction */
    step_list *sites;       /* likewise: the steps that can have made a named call */
    struct bits *ahead;     /* for each block, the steps that can come next at its start */
    bool follows_order;     /* else the flows disagreed, and `ahead` has every step */
};

void call_match_run(const struct marks *marks, struct call_match *out);
/* Takes a set of the steps that can come next past one instruction. */
void call_match_pass(const struct call_match *match, const struct steps *steps, size_t insn,
                     struct bits ahead);
