/* anchors.h: the instructions that run exactly when a certain step does: the marks, and what is
 * pinned to one step. */
#pragma once

#include "dwarfgen/lines/placement.h"

struct anchor {
    uint32_t insn, step;
    uint32_t order; /* among those of one instruction */
    bool is_mark;
    bool resumes;          /* it is a mark for a statement that was under way already */
    uint32_t folded_count; /* how many instructions of earlier statements its mark stood before */
};

typedef VEC(struct anchor) anchor_list;

/* Appends them by instruction. */
void anchors_find(struct placement *p, anchor_list *out);
