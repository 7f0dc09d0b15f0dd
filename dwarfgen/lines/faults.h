/* faults.h: which instructions can raise a NullReferenceException. */
#pragma once

#include "dwarfgen/lines/blocks.h"

/* True if it reads or writes at a small offset from a register, other than in the stack frame. */
bool insn_accesses_field(enum arch arch, const struct insn *insn);
/* The register with the address that a write barrier stores to. */
unsigned barrier_register(enum arch arch);
/* For each instruction, in the scratch arena: it accesses a field or calls a write barrier, and the
 * register may be null. */
const bool *faults_find(struct method_work *w, const struct code_blocks *blocks);
