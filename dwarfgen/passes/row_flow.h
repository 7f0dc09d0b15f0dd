/* row_flow.h: what a method's rows mark, and which row's line control brings to an instruction.
 *
 * The compiler writes a row where a statement starts, and one for each prologue and epilogue. The
 * JIT orders blocks as it likes, so a block without a row need not belong with the code before it.
 * Results live in the work's scratch arena. */
#pragma once

#include "dwarfgen/passes/pass.h"

/* The return or tail call, if nothing but an epilogue lies between this row and one; else NULL. */
const struct insn *row_epilogue_exit(const struct method_work *w, const struct line_row *row);
/* Whether the compiler wrote this row for a statement. */
bool row_starts_statement(const struct method_work *w, const struct line_row *row);
/* The lines of those rows, each as often as it has one. */
struct line_set statement_lines(struct method_work *w);

struct flow_line {
    bool is_reached, is_await;
    uint32_t file, line; /* zero if several lines lead there */
};

/* One for each instruction. */
struct flow_line *row_flow_trace(struct method_work *w);
