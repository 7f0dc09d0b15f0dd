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
    return w->method->is_state_machine || (source && source->is_async) ||
           w->method->rows.items->line != first_line;
}

/* Whether the first row is the first statement, and the code before it only finds where to resume.
 * gdb moves every breakpoint below the prologue's end up to it, so only then can the prologue of a
 * state machine last until that statement. */
static bool begins_in_order(const struct method_work *w, uint32_t first_line)
{
    const struct line_row *first = w->method->rows.items;
    if (!w->program->model->is_optimized)
        return true;
    size_t end = code_index(&w->code, first->vaddr);
    for (size_t i = code_index(&w->code, w->layouts[0].prologue_end); i < end; i++) {
        enum flow flow = w->code.insns.items[i].flow;
        if (flow != FLOW_NEXT && flow != FLOW_BRANCH && flow != FLOW_JUMP_INDIRECT)
            return false;
    }
    vec_each (row, &w->method->rows)
        if (row->line < first_line)
            return false;
    return first->line == first_line;
}

/* A `switch` on a variable has no line of its own, so the first statement is in one of its cases.
 */
static bool first_statement_is_conditional(const struct method_work *w)
{
    if (!w->source || !w->source->point_count)
        return first_transfer(w) < w->method->rows.items->vaddr &&
               w->code.insns.items[code_index(&w->code, first_transfer(w))].flow != FLOW_CALL;
    struct cursor code = cursor_at(w->source->il, 0);
    for (struct il_use use;
         il_next_use(&code, &use) && use.il_offset < w->source->points->il_offset;)
        if (use.action == IL_BRANCH || use.action == IL_SWITCH)
            return true;
    return false;
}

/* A method that first makes a closure, or resumes a state machine, has no row at its entry. gdb
 * would not step into it, and a breakpoint on it would stop on no line. Like any other prologue,
 * that code takes the line of the first statement. Where optimised code may have put others there,
 * the line ends at the first branch or call.
 *
 * A state machine passes its entry each time that it resumes. Unless a breakpoint there can be
 * moved on to the first statement, the entry takes the line of the method's name, or none. */
size_t line_hidden_entries(struct method_work *w)
{
    struct method *method = w->method;
    const struct line_row *first = method->rows.items;
    w->starts_hidden = method->rows.count && first->vaddr > method->code.start &&
                       first->vaddr < method->frames.items->end;
    w->machine_start = 0;
    if (!w->starts_hidden)
        return 0;
    row_list rows = {0};
    bool is_optimized = w->program->model->is_optimized;
    uint32_t line = is_optimized ? first_statement_line(w) : first->line;
    if (line < method->line)
        method->line = line;
    bool may_hold_others = is_optimized && entry_may_hold_other_lines(w, line);
    if (method->is_state_machine && begins_in_order(w, line))
        w->machine_start = first->vaddr;
    else if (method->is_state_machine || (is_optimized && first_statement_is_conditional(w)))
        line = method->line < line ? method->line : 0;
    vec_push(&rows, (struct line_row){method->code.start, first->file, line, .is_inferred = true});
    uint64_t transfer = first_transfer(w);
    if (line && may_hold_others && transfer < first->vaddr)
        vec_push(&rows, (struct line_row){transfer, first->file, 0, .is_inferred = true});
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
    if (frame_index == 0 && w->starts_hidden && method->is_state_machine)
        return w->machine_start ? w->machine_start : end;
    uint64_t statement = method->rows.items[next].vaddr;
    /* Where a later line begins at once, gdb would move a breakpoint on the first line into it. */
    if (frame_index == 0 && w->program->model->is_optimized && statement <= end &&
        rows_at(method, end)->line != method->rows.items->line && !w->dispatch.call)
        return frame->start;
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

/* Runtime async first saves the thread's contexts, in code that has no line. Its first instruction
 * takes the entry's, to carry the mark. `next` is the method's first row after that instruction. */
static size_t mark_call(const struct method_work *w, row_list *rows, size_t next)
{
    struct line_row entry = *rows->items;
    uint64_t after = code_address(&w->code, w->dispatch.call + 1);
    rows->count = 1;
    vec_push(rows, (struct line_row){w->layouts[0].prologue_end, entry.file, entry.line, true});
    if (next == w->method->rows.count || w->method->rows.items[next].vaddr > after)
        vec_push(rows, row_continuation(after, entry.file, 0));
    return 1;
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
            /* gdb would not look for the mark beyond a stretch without a line. */
            if (!next || method->rows.items[next].vaddr >= w->machine_start)
                vec_push(&rows, method->rows.items[next]);
        if (i == 0 && w->dispatch.call && rows.count && rows.items->line &&
            !vec_last(&rows)->line) {
            count += mark_call(w, &rows, next);
            continue;
        }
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

/* The mark needs a line to sit on. Where the code after the prologue has ended up with none, a
 * breakpoint had better stop at the entry than wherever a debugger guesses. */
void mark_unmarked_entries(struct method_work *w)
{
    const struct method *method = w->method;
    vec_each (frame, &method->frames) {
        size_t first = rows_index(method, frame->start), end = rows_index(method, frame->end);
        bool is_marked = false;
        for (size_t i = first; i < end; i++)
            is_marked |= method->rows.items[i].ends_prologue;
        struct line_row *entry = first < end ? rows_at(method, frame->start) : NULL;
        if (!is_marked && entry && entry->vaddr == frame->start && entry->line)
            entry->ends_prologue = true;
    }
}
