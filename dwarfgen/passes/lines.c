/* lines.c: which line each stretch of a method has.
 *
 * The compiler gives every prologue the line of the method's first IL instruction, and every
 * epilogue that of its last, in funclets too. */
#include "dwarfgen/passes/assignments.h"
#include "dwarfgen/rows.h"

#define SEVERAL_LINES UINT32_MAX

typedef VEC(struct line_row) row_list;

static void replace_rows(struct method_work *w, row_list *rows)
{
    array_assign(&w->method->rows, w->arena, rows);
    vec_deinit(rows);
}

/* The compiler writes one sequence for all code, so a method without a row at its start went on in
 * the last line of the method before it. Rows now belong to their method; of several at one
 * address, only the last ever applied. */
size_t unborrow_lines(struct program *p)
{
    size_t count = 0;
    vec_each (item, &p->model->methods) {
        struct method *method = *item;
        size_t kept = 0;
        vec_each (row, &method->rows) {
            kept -= kept && method->rows.items[kept - 1].vaddr == row->vaddr;
            method->rows.items[kept++] = *row;
        }
        method->rows.count = kept;
        count += method->frames.items->kind == FRAME_BODY && !rows_at(method, method->code.start);
    }
    return count;
}

static bool undoes_frame(enum arch arch, const struct insn *insn)
{
    register_set sp = register_bit(stack_pointer(arch)), clobbered = convention_of(arch).clobbered;
    bool restores =
        insn->memory.access == ACCESS_READ && (insn->reads & sp) && (insn->writes & ~clobbered);
    bool sizes = arch == ARCH_ARM64 &&
                 (insn->operation == OP_SET || insn->operation == OP_INSERT) &&
                 insn->dest == 17; /* the scratch register for a large frame's size */
    bool is_inert = !insn->reads && !insn->writes && !insn->memory.access;
    return insn->flow == FLOW_NEXT && ((insn->writes & sp) || restores || sizes || is_inert);
}

/* Whether nothing but an epilogue lies between this row and the next. */
static bool is_epilogue(const struct method_work *w, const struct line_row *row)
{
    struct span span = row_span(w->method, row);
    for (size_t i = code_index(&w->code, span.start), end = code_index(&w->code, span.end); i < end;
         i++) {
        const struct insn *insn = &w->code.insns.items[i];
        if (insn->flow == FLOW_RETURN)
            return true;
        if (!undoes_frame(w->arch, insn))
            return false;
    }
    return false;
}

/* A breakpoint on a method's first or last line must not stop in its handlers. A funclet's prologue
 * takes the line of its first statement, and its epilogue goes on in the line before. */
size_t reline_funclets(struct method_work *w)
{
    struct method *method = w->method;
    if (method->frames.count == 1 || !method->rows.count)
        return 0;
    row_list rows = {0};
    size_t next = 0, count = 0;
    for (size_t i = 0; i < method->frames.count; i++) {
        const struct frame *frame = &method->frames.items[i];
        size_t start = rows.count;
        if (i > 0)
            vec_push(&rows, (struct line_row){frame->start, method->file, 0, false});
        for (; next < method->rows.count && method->rows.items[next].vaddr < frame->end; next++) {
            const struct line_row *row = &method->rows.items[next];
            if (i > 0 && (row->vaddr == frame->start || is_epilogue(w, row)))
                count++;
            else
                vec_push(&rows, *row);
        }
        if (i > 0 && rows.count > start + 1) {
            rows.items[start] = rows.items[start + 1];
            rows.items[start].vaddr = frame->start;
        }
    }
    replace_rows(w, &rows);
    return count;
}

/* The one line that leads into the instruction at `index`, or zero if there are several. */
static uint32_t line_leading_to(const struct method_work *w, size_t index,
                                const uint32_t *jumped_from)
{
    const struct insn *before = index ? &w->code.insns.items[index - 1] : NULL;
    const struct line_row *row =
        before && insn_falls_through(before) ? rows_at(w->method, before->vaddr) : NULL;
    uint32_t line = row && !jumped_from[index] ? row->line : jumped_from[index];
    return line == SEVERAL_LINES || (row && row->line != line) ? 0 : line;
}

/* For each instruction, the line that jumps to it. */
static uint32_t *find_jump_lines(struct method_work *w)
{
    uint32_t *lines = arena_array(&w->scratch, uint32_t, w->code.insns.count);
    vec_each (edge, &w->code.edges) {
        const struct line_row *row = rows_at(w->method, w->code.insns.items[edge->from].vaddr);
        uint32_t *line = &lines[edge->to];
        *line = row && !edge->is_exceptional && (!*line || *line == row->line) ? row->line
                                                                               : SEVERAL_LINES;
    }
    return lines;
}

/* An epilogue belongs to the statement that leads into it, if that is a return, or else to the
 * method's only return. Without the IL, a lone epilogue keeps its line and the others take that of
 * the statement before them. */
size_t reline_epilogues(struct method_work *w)
{
    struct method *method = w->method;
    struct line_set returns = return_lines(w);
    if (!w->program->is_optimized && returns.count < 2)
        return 0;
    VEC(struct line_row *) epilogues = {0};
    vec_each (row, &method->rows)
        if (row->vaddr > method->code.start && row->vaddr < method->frames.items->end &&
            is_epilogue(w, row))
            vec_push(&epilogues, row);

    size_t count = 0;
    const uint32_t *jumped_from = epilogues.count ? find_jump_lines(w) : NULL;
    for (size_t i = 0; i < epilogues.count && (returns.count || epilogues.count > 1); i++) {
        struct line_row *row = epilogues.items[i];
        uint32_t line = line_leading_to(w, code_index(&w->code, row->vaddr), jumped_from);
        if (returns.count && !line_set_has(returns, line))
            line = returns.items[0] == *vec_last(&returns) ? returns.items[0] : 0;
        count += line != row->line;
        row->line = line;
    }
    vec_deinit(&epilogues);
    return count;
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
    if (next == method->rows.count || method->rows.items[next].vaddr >= frame->end)
        return end;
    uint64_t statement = method->rows.items[next].vaddr;
    if (!rows_at(method, end)) /* hidden code comes first, as in a state machine */
        return statement;
    return !w->program->is_optimized && statement > end && leads_to(&w->code, end, statement)
               ? statement
               : end;
}

/* The second row, unless the prologue is empty or the code branches before it. */
static uint64_t find_first_statement(const struct method_work *w)
{
    const struct method *method = w->method;
    uint64_t frame_done = w->layouts[0].prologue_end;
    if (method->rows.count < 2 || method->rows.items[0].vaddr != method->code.start ||
        frame_done == method->code.start)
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
        if (!rows.count || !vec_last(&rows)->line || end >= method->frames.items[i].end)
            continue;
        struct line_row mark = {end, vec_last(&rows)->file, vec_last(&rows)->line, true};
        rows.count -= vec_last(&rows)->vaddr == end;
        vec_push(&rows, mark);
        count++;
    }
    for (; next < method->rows.count; next++)
        vec_push(&rows, method->rows.items[next]);
    replace_rows(w, &rows);
    return count;
}
