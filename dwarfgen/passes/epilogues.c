/* epilogues.c: the lines of epilogues.
 *
 * The compiler gives every prologue the line of the method's first IL instruction, and every
 * epilogue that of its last, in funclets too. */
#include "dwarfgen/passes/assignments.h"
#include "dwarfgen/passes/call_sites.h"
#include "dwarfgen/passes/row_flow.h"
#include "dwarfgen/rows.h"

/* The line that the compiler gives this method's epilogues, or zero if its body has none. */
static uint32_t last_line(const struct method_work *w)
{
    uint32_t line = 0;
    vec_each (row, &w->method->rows)
        if (row->vaddr < w->method->frames.items->end && row->line > line &&
            row_epilogue_exit(w, row))
            line = row->line;
    return line;
}

/* A breakpoint on a method's first or last line must not stop in its handlers. A funclet's prologue
 * takes the line of the statement that it runs straight into, and its epilogue goes on in the line
 * before, unless a closing brace has its row there. */
size_t reline_funclets(struct method_work *w)
{
    struct method *method = w->method;
    if (method->frames.count == 1 || !method->rows.count)
        return 0;
    row_list rows = {0};
    size_t next = 0, count = 0;
    uint32_t last = last_line(w);
    for (size_t i = 0; i < method->frames.count; i++) {
        const struct frame *frame = &method->frames.items[i];
        size_t start = rows.count;
        if (i > 0)
            vec_push(&rows, (struct line_row){frame->start, method->file, 0, false});
        for (; next < method->rows.count && method->rows.items[next].vaddr < frame->end; next++) {
            const struct line_row *row = &method->rows.items[next];
            if (i > 0 && (row->vaddr == frame->start ||
                          ((!last || row->line == last) && row_epilogue_exit(w, row))))
                count++;
            else
                vec_push(&rows, *row);
        }
        if (i > 0 && rows.count > start + 1 &&
            code_runs_straight(&w->code,
                               (struct span){frame->start, rows.items[start + 1].vaddr})) {
            rows.items[start] = rows.items[start + 1];
            rows.items[start].vaddr = frame->start;
            rows.items[start].is_inferred = true;
        }
    }
    rows_replace(w->method, w->arena, &rows);
    return count;
}

/* The line that leads to an instruction: none yet, one, or zero for several. */
struct origin {
    bool is_reached;
    uint32_t file, line;
};

static void add_origin(struct origin *origin, const struct line_row *row)
{
    if (!origin->is_reached && row)
        *origin = (struct origin){true, row->file, row->line};
    else if (!row || origin->line != row->line || origin->file != row->file)
        *origin = (struct origin){true, origin->file, 0};
}

/* For each instruction, the line that jumps to it. */
static struct origin *find_origins(struct method_work *w)
{
    struct origin *origins = arena_array(&w->scratch, struct origin, w->code.insns.count);
    vec_each (edge, &w->code.edges)
        if (!edge->is_exceptional)
            add_origin(&origins[edge->to],
                       rows_at(w->method, w->code.insns.items[edge->from].vaddr));
    return origins;
}

/* The one line that leads into the instruction at `index`, or zero if there are several. */
static uint32_t line_leading_to(const struct method_work *w, size_t index, struct origin origin)
{
    const struct insn *before = &w->code.insns.items[index - 1];
    if (insn_falls_through(before))
        add_origin(&origin, rows_at(w->method, before->vaddr));
    return origin.line;
}

struct epilogue_facts {
    struct line_set returns, statements;
    const struct origin *origins;
};

/* An epilogue belongs to the one return or tail call that the IL can reach there, or to the return
 * that leads into it. Else the compiler's line stays if it may be right and has no other row, since
 * a breakpoint on it would move into the next method. */
static uint32_t line_of_epilogue(const struct method_work *w, const struct epilogue_facts *facts,
                                 const struct line_row *row, const struct insn *exit)
{
    struct site_line verdict = {.may_keep_row = true};
    if (w->site_lines && w->site_lines[exit - w->code.insns.items].is_judged)
        verdict = w->site_lines[exit - w->code.insns.items];
    if (verdict.line)
        return verdict.line;
    size_t index = code_index(&w->code, row->vaddr);
    uint32_t leading = line_leading_to(w, index, facts->origins[index]);
    if (line_set_has(facts->returns, leading))
        return leading;
    if (verdict.may_keep_row && !line_set_has(facts->statements, row->line))
        return row->line;
    if (!facts->returns.count || exit->flow != FLOW_RETURN)
        return leading;
    return facts->returns.items[0] == *vec_last(&facts->returns) ? facts->returns.items[0] : 0;
}

static size_t count_epilogues(const struct method_work *w)
{
    size_t count = 0;
    vec_each (row, &w->method->rows)
        count += row->vaddr < w->method->frames.items->end && row_epilogue_exit(w, row);
    return count;
}

size_t reline_epilogues(struct method_work *w)
{
    struct method *method = w->method;
    struct epilogue_facts facts = {return_lines(w)};
    if (!w->program->model->is_optimized && facts.returns.count < 2)
        return 0;
    if (count_epilogues(w) < (facts.returns.count ? 1 : 2))
        return 0;
    facts.statements = statement_lines(w);
    facts.origins = find_origins(w);

    size_t count = 0;
    struct row_editor editor = row_editor_begin(method);
    vec_each (row, &method->rows) {
        bool is_in_body = row->vaddr > method->code.start && row->vaddr < method->frames.items->end;
        const struct insn *exit =
            is_in_body && !row->is_inferred ? row_epilogue_exit(w, row) : NULL;
        uint32_t line = exit ? line_of_epilogue(w, &facts, row, exit) : 0;
        if (!exit || line == row->line)
            continue;
        row_editor_seek(&editor, row->vaddr);
        row_editor_add(&editor,
                       (struct line_row){row->vaddr, row->file, line,
                                         .is_continuation = line_set_has(facts.statements, line)});
        uint64_t end = exit->vaddr + exit->size; /* the code after it is not part of it */
        if (end < row_span(method, row).end)
            row_editor_add(&editor, row_continuation(end, row->file, row->line));
        count++;
    }
    row_editor_end(&editor, w->arena);
    return count;
}
