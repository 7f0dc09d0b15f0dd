/* unsettled_lines.c: takes the compiler's line from optimised code that may not be on it, where
 * there is no IL to say more.
 *
 * The JIT orders blocks as it likes, so a block without a row need not belong with the code before
 * it. And in a state machine, statements that lost their rows are the rule. */
#include "dwarfgen/passes/assignments.h"
#include "dwarfgen/passes/epilogues.h"
#include "dwarfgen/rows.h"

/* Each sweep takes lines along one more backward jump. */
enum { SWEEP_LIMIT = 8 };

#define NOT_REACHED UINT32_MAX

static uint32_t merge(uint32_t a, uint32_t b)
{
    return a == NOT_REACHED || a == b ? b : b == NOT_REACHED ? a : 0;
}

/* For each instruction, the line of the row that control last came by; zero if several may be. */
static uint32_t *trace_lines(struct method_work *w)
{
    const struct code *code = &w->code;
    size_t count = code->insns.count;
    uint32_t *lines = arena_array(&w->scratch, uint32_t, 2 * count), *jumps = lines + count;
    memset(lines, 0xff, 2 * count * sizeof *lines);
    bool needs_sweep = true;
    for (unsigned sweep = 0; needs_sweep && sweep < SWEEP_LIMIT; sweep++) {
        const struct edge *edge = code->edges.items, *end = edge + code->edges.count;
        needs_sweep = false;
        for (size_t i = 0; i < count; i++) {
            const struct line_row *row = rows_at(w->method, code->insns.items[i].vaddr);
            bool falls_in = i && insn_falls_through(&code->insns.items[i - 1]);
            if (row && row->vaddr == code->insns.items[i].vaddr)
                lines[i] = row->line;
            else
                lines[i] = falls_in && lines[i - 1] != NOT_REACHED ? lines[i - 1] : jumps[i];
            for (; edge < end && edge->from == i; edge++) {
                uint32_t line =
                    edge->is_exceptional ? jumps[edge->to] : merge(jumps[edge->to], lines[i]);
                needs_sweep |= edge->to <= i && line != jumps[edge->to];
                jumps[edge->to] = line;
            }
        }
    }
    return lines;
}

static struct line_set statement_lines(struct method_work *w)
{
    struct line_set lines = {arena_array(&w->scratch, uint32_t, w->method->rows.count), 0};
    vec_each (row, &w->method->rows)
        if (row_starts_statement(w, row))
            lines.items[lines.count++] = row->line;
    line_set_sort(&lines);
    return lines;
}

/* In a state machine a call is in doubt if the next line has no row, and a branch or a call lies
 * between it and its own row. */
size_t withdraw_unsettled_lines(struct method_work *w)
{
    if (w->placement || !w->program->model->is_optimized || w->method->rows.count < 2)
        return 0;
    struct line_set statements = statement_lines(w);
    const uint32_t *lines = trace_lines(w);
    struct row_editor editor = row_editor_begin(w->method);
    bool has_transferred = false, is_in_doubt = false;
    size_t count = 0;
    /* gdb would not look for the prologue's end beyond a stretch without a line. */
    for (size_t i = code_index(&w->code, w->layouts[0].prologue_end); i < w->code.insns.count;
         i++) {
        const struct insn *insn = &w->code.insns.items[i];
        const struct line_row *row = rows_at(w->method, insn->vaddr);
        if (!row || row->vaddr == insn->vaddr)
            has_transferred = is_in_doubt = false;
        if (!row || lines[i] == NOT_REACHED || insn->flow == FLOW_TRAP)
            continue;
        bool is_call = insn->flow == FLOW_CALL && !insn->calls_barrier;
        is_in_doubt |= is_call && w->method->is_state_machine && has_transferred &&
                       statements.count && row->line < *vec_last(&statements) &&
                       !line_set_has(statements, row->line + 1);
        has_transferred |= insn->flow != FLOW_NEXT && !insn->calls_barrier;
        uint32_t line = is_in_doubt || lines[i] != row->line ? 0 : row->line;
        if (line != row_editor_seek(&editor, insn->vaddr)->line) {
            row_editor_add(&editor, row_continuation(insn->vaddr, row->file, line));
            count += !line;
        }
    }
    row_editor_end(&editor, w->arena);
    return count;
}
