/* faults.h: which instructions can raise a NullReferenceException. */
#pragma once

#include "dwarfgen/lines/blocks.h"

/* True if it reads or writes at a small offset from a register, other than in the stack frame. */
bool insn_accesses_field(enum arch arch, const struct insn *insn);
/* For each instruction, in the scratch arena: it does, and the register may be null. */
const bool *faults_find(struct method_work *w, const struct code_blocks *blocks);
