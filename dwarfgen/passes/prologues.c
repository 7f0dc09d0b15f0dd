/* prologues.c: the line of a frame's first instructions, and where its prologue ends. */
#include "dwarfgen/passes/pass.h"
#include "dwarfgen/rows.h"

/* A method that first makes a closure, or resumes a state machine, has no row at its entry. gdb
 * would not step into it, and a breakpoint on it would stop on no line. Like any other prologue,
 * that code takes the line of the first statement. */
size_t line_hidden_entries(struct method_work *w)
{
    const struct method *method = w->method;
    const struct line_row *first = method->rows.items;
    w->starts_hidden = method->rows.count && first->vaddr > method->code.start &&
                       first->vaddr < method->frames.items->end;
    if (!w->starts_hidden)
        return 0;
    row_list rows = {0};
    vec_push(&rows, (struct line_row){method->code.start, first->file, first->line, false});
    vec_each (row, &method->rows)
        vec_push(&rows, *row);
    rows_replace(w->method, w->arena, &rows);
    return 1;
}

/* Whether control always gets from the instruction at `from` to the one at `to`. */
static bool leads_to(const struct code *code, uint64_t from, uint64_t to)
{
    for (size_t i = code_index(code, from), end = code_index(code, to); i < end; i++) {
        const struct insn *insn = &code->insns.items[i];
        if (!insn_falls_through(insn) || (insn->flow == FLOW_BRANCH && insn->target > to))
            return false;
    }
    return code->insns.count > 0;
}

/* Unoptimised code goes on to store its arguments, and its first statement has the next row. In
 * optimised code that row may come anywhere, and the arguments are still in their registers. */
static uint64_t find_prologue_end(const struct method_work *w, size_t frame_index)
{
    const struct method *method = w->method;
    const struct frame *frame = &method->frames.items[frame_index];
    uint64_t end = w->layouts[frame_index].prologue_end;
    size_t next = rows_index(method, frame->start + 1);
    if (end >= frame->end)
        return frame->start;
    if (next == method->rows.count || method->rows.items[next].vaddr >= frame->end)
        return end;
    uint64_t statement = method->rows.items[next].vaddr;
    if (frame_index == 0 && w->starts_hidden &&
        method->is_state_machine) /* not at each resumption */
        return statement;
    return !w->program->model->is_optimized && statement > end && leads_to(&w->code, end, statement)
               ? statement
               : end;
}

/* The second row, unless the prologue is empty or the code branches before it. */
static uint64_t find_first_statement(const struct method_work *w)
{
    const struct method *method = w->method;
    uint64_t frame_done = w->layouts[0].prologue_end;
    if (method->rows.count < 2 || w->starts_hidden || frame_done == method->code.start)
        return frame_done;
    uint64_t second = method->rows.items[1].vaddr;
    return second > frame_done && second < method->frames.items->end &&
                   leads_to(&w->code, frame_done, second)
               ? second
               : frame_done;
}

/* Without the mark, gdb stops at a method's first instruction, or guesses. */
size_t mark_prologue_ends(struct method_work *w)
{
    struct method *method = w->method;
    w->first_statement = find_first_statement(w);
    if (!method->rows.count)
        return 0;
    row_list rows = {0};
    size_t next = 0, count = 0;
    for (size_t i = 0; i < method->frames.count; i++) {
        uint64_t end = w->layouts[i].prologue_end = find_prologue_end(w, i);
        for (; next < method->rows.count && method->rows.items[next].vaddr <= end; next++)
            vec_push(&rows, method->rows.items[next]);
        if (!rows.count || !vec_last(&rows)->line)
            continue;
        struct line_row mark = {end, vec_last(&rows)->file, vec_last(&rows)->line, true};
        rows.count -= vec_last(&rows)->vaddr == end;
        vec_push(&rows, mark);
        count++;
    }
    for (; next < method->rows.count; next++)
        vec_push(&rows, method->rows.items[next]);
    rows_replace(w->method, w->arena, &rows);
    return count;
}
