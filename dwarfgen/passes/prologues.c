/* prologues.c: the line of a frame's first instructions, and where its prologue ends. */
#include "base/text.h"
#include "dwarfgen/passes/pass.h"
#include "dwarfgen/rows.h"

/* By the PDB, which has it even if its row was lost; else the best that the rows tell. */
static uint32_t first_statement_line(const struct method_work *w)
{
    const struct line_row *row = w->method->rows.items;
    const struct source *file = w->program->model->sources.items[row->file];
    const struct sequence_point *point =
        w->source && w->source->point_count ? w->source->points : NULL;
    return point && file && text_equal(file->path, point->document) ? point->line : row->line;
}

/* The first branch or call that is past the prologue's end, or the end of the code. */
static uint64_t first_transfer(const struct method_work *w)
{
    size_t i = code_index(&w->code, w->layouts[0].prologue_end + 1);
    while (i < w->code.insns.count && w->code.insns.items[i].flow == FLOW_NEXT)
        i++;
    return i < w->code.insns.count ? w->code.insns.items[i].vaddr : w->method->code.end;
}

/* Statements may have lost their rows, and a state machine may resume in any of them. */
static bool entry_may_hold_other_lines(const struct method_work *w, uint32_t first_line)
{
    const struct method_source *source = w->source;
    if (source && source->point_count > 1) {
        size_t same = 0;
        while (same < source->point_count && source->points[same].line == first_line)
            same++;
        if (w->method->is_state_machine && same + 1 >= source->point_count)
            return false; /* it has one statement, and its closing brace */
    }
    return w->method->is_state_machine || (source && source->is_async) ||
           w->method->rows.items->line != first_line;
}

/* A method that first makes a closure, or resumes a state machine, has no row at its entry. gdb
 * would not step into it, and a breakpoint on it would stop on no line. Like any other prologue,
 * that code takes the line of the first statement. Where optimised code may have put others there,
 * the line ends at the first branch or call. */
size_t line_hidden_entries(struct method_work *w)
{
    struct method *method = w->method;
    const struct line_row *first = method->rows.items;
    w->starts_hidden = method->rows.count && first->vaddr > method->code.start &&
                       first->vaddr < method->frames.items->end;
    if (!w->starts_hidden)
        return 0;
    row_list rows = {0};
    bool is_optimized = w->program->model->is_optimized;
    uint32_t line = is_optimized ? first_statement_line(w) : first->line;
    vec_push(&rows, (struct line_row){method->code.start, first->file, line, .is_inferred = true});
    uint64_t transfer = first_transfer(w);
    if (is_optimized && transfer < first->vaddr && entry_may_hold_other_lines(w, line))
        vec_push(&rows, (struct line_row){transfer, first->file, 0, .is_inferred = true});
    if (line < method->line)
        method->line = line;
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

/* A breakpoint on a state machine stops at its first statement, and not at each resumption, unless
 * that statement has no row. */
static uint64_t find_machine_start(const struct method *method, uint64_t frame_done)
{
    for (size_t i = 1; i < method->rows.count; i++) {
        const struct line_row *row = &method->rows.items[i];
        if (row->line == method->rows.items->line && !row->is_inferred &&
            row->vaddr < method->frames.items->end)
            return row->vaddr;
    }
    return frame_done;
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
    if (frame_index == 0 && w->starts_hidden && method->is_state_machine)
        return find_machine_start(method, end);
    uint64_t statement = method->rows.items[next].vaddr;
    return !w->program->model->is_optimized && statement > end && leads_to(&w->code, end, statement)
               ? statement
               : end;
}

/* The second row, unless the prologue is empty or the code branches before it. */
static uint64_t find_first_statement(const struct method_work *w)
{
    const struct method *method = w->method;
    uint64_t frame_done = w->layouts[0].prologue_end;
    size_t next = 1;
    while (next < method->rows.count && method->rows.items[next].is_inferred)
        next++;
    if (next >= method->rows.count || w->starts_hidden || frame_done == method->code.start)
        return frame_done;
    uint64_t second = method->rows.items[next].vaddr;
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
