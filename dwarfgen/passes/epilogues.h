/* epilogues.h: tells the compiler's rows for prologues and epilogues from those for statements. */
#pragma once

#include "dwarfgen/passes/pass.h"

/* True if the instruction can be part of an epilogue, before its return or tail call. */
bool insn_undoes_frame(enum arch arch, const struct insn *insn);
/* The return or tail call, if nothing but an epilogue lies between this row and one; else NULL. */
const struct insn *row_epilogue_exit(const struct method_work *w, const struct line_row *row);
/* Whether the compiler wrote this row for a statement. */
bool row_starts_statement(const struct method_work *w, const struct line_row *row);
