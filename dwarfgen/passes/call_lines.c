/* call_lines.c: gives each call the line that call_sites.h finds for it, or none.
 *
 * Lost rows are restored early, for the passes that follow statements. Lines are withdrawn last, so
 * that a variable stays in sight where its method has no line. */
#include "dwarfgen/passes/assignments.h"
#include "dwarfgen/passes/call_sites.h"
#include "dwarfgen/passes/row_flow.h"
#include "dwarfgen/rows.h"

/* Without the IL no line can be restored, and two kinds of call get none. One is reached from
 * another row than the one before it. The other is in a state machine, where lost rows are the
 * rule: the next line has none, and a branch or a call lies between the row and this call. */
static struct site_line *judge_without_il(struct method_work *w)
{
    struct line_set statements = statement_lines(w);
    struct site_line *verdicts = arena_array(&w->scratch, struct site_line, w->code.insns.count);
    const struct flow_line *lines = row_flow_trace(w);
    bool has_transferred = false;
    for (size_t i = 0; i < w->code.insns.count; i++) {
        const struct insn *insn = &w->code.insns.items[i];
        const struct line_row *row = rows_at(w->method, insn->vaddr);
        has_transferred &= !row || row->vaddr != insn->vaddr;
        if (row && lines[i].is_reached && insn->flow == FLOW_CALL && !insn->calls_barrier) {
            bool skips_line = statements.count && row->line < *vec_last(&statements) &&
                              !line_set_has(statements, row->line + 1);
            verdicts[i].is_judged = lines[i].line != row->line ||
                                    (w->method->is_state_machine && has_transferred && skips_line);
        }
        has_transferred |= insn->flow != FLOW_NEXT && !insn->calls_barrier;
    }
    return verdicts;
}

/* A breakpoint belongs on such a row only if the statement has no other, and the call is on its
 * usual path. */
size_t restore_lost_rows(struct method_work *w)
{
    w->site_lines = call_sites_judge(w);
    bool is_one_line = w->source && w->source->point_count && !source_has_several_parts(w->source);
    if (!w->site_lines && !is_one_line && w->method->rows.count > 1)
        w->site_lines = judge_without_il(w);
    if (!w->site_lines)
        return 0;
    struct line_set statements = statement_lines(w);
    uint64_t block_start = 0;
    struct row_editor editor = row_editor_begin(w->method);
    for (size_t i = 0; i < w->code.insns.count; i++) {
        const struct insn *insn = &w->code.insns.items[i];
        struct site_line verdict = w->site_lines[i];
        if (insn->flow > FLOW_CALL)
            block_start = insn->vaddr;
        if (!verdict.line || insn->flow != FLOW_CALL)
            continue;
        const struct line_row *last = row_editor_seek(&editor, insn->vaddr);
        if (!last || (last->vaddr == insn->vaddr && last->line))
            continue;
        struct line_row row = row_continuation(insn->vaddr, last->file, verdict.line);
        row.is_continuation = !verdict.is_direct || line_set_has(statements, verdict.line);
        bool begins_statement = last->is_continuation && !row.is_continuation;
        if (row.line == last->line && begins_statement && last->vaddr > block_start)
            row.vaddr = last->vaddr; /* the code runs straight from there */
        if (row.line != last->line || begins_statement)
            row_editor_add(&editor, row);
    }
    return row_editor_end(&editor, w->arena);
}

/* The line lasts from the call to the next row, or to the end of its block. */
size_t withdraw_unsettled_lines(struct method_work *w)
{
    if (!w->site_lines || !w->program->model->is_optimized)
        return 0;
    size_t count = 0;
    struct row_editor editor = row_editor_begin(w->method);
    /* gdb would not look for the prologue's end beyond a stretch without a line. */
    for (size_t i = code_index(&w->code, w->layouts[0].prologue_end); i < w->code.insns.count;
         i++) {
        const struct insn *insn = &w->code.insns.items[i];
        bool is_judged = insn->flow <= FLOW_CALL && w->site_lines[i].is_judged;
        bool begins_block = i && !insn_falls_through(insn - 1) && insn->flow != FLOW_TRAP;
        const struct line_row *last = row_editor_seek(&editor, insn->vaddr);
        if (!last || !(is_judged || begins_block))
            continue;
        uint32_t line = is_judged ? w->site_lines[i].line : rows_at(w->method, insn->vaddr)->line;
        if (line == last->line || (last->ends_prologue && last->vaddr == insn->vaddr))
            continue;
        count += is_judged;
        row_editor_add(&editor, row_continuation(insn->vaddr, last->file, line));
    }
    row_editor_end(&editor, w->arena);
    return count;
}
