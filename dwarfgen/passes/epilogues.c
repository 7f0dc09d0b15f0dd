/* epilogues.c: the lines of epilogues.
 *
 * The compiler gives every prologue the line of the method's first IL instruction, and every
 * epilogue that of its last, in funclets too. */
#include "dwarfgen/passes/assignments.h"
#include "dwarfgen/rows.h"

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

/* An epilogue may start by comparing the stack's guard word, and jumping over the call that aborts.
 * Returns the instruction after that, or `first` if there is no such check. */
static size_t skip_guard_check(const struct code *code, size_t first, size_t end)
{
    enum { LONGEST_CHECK = 7 };
    for (size_t i = first; i + 2 < end && i < first + LONGEST_CHECK; i++) {
        const struct insn *insn = &code->insns.items[i];
        if (insn->flow == FLOW_BRANCH && insn[1].flow == FLOW_CALL && insn->target == insn[2].vaddr)
            return i + 2;
        if (insn->flow != FLOW_NEXT || (insn->memory.access & ACCESS_WRITE))
            break;
    }
    return first;
}

static bool leaves_method(const struct method *method, const struct insn *insn)
{
    return insn->flow == FLOW_RETURN ||
           (insn->flow == FLOW_JUMP && !span_holds(method->code, insn->target));
}

/* The return or tail call, if nothing but an epilogue lies between this row and one; else NULL. */
static const struct insn *epilogue_exit(const struct method_work *w, const struct line_row *row)
{
    struct span span = row_span(w->method, row);
    size_t end = code_index(&w->code, span.end);
    for (size_t i = skip_guard_check(&w->code, code_index(&w->code, span.start), end); i < end;
         i++) {
        const struct insn *insn = &w->code.insns.items[i];
        if (leaves_method(w->method, insn) || insn->flow == FLOW_JUMP_INDIRECT)
            return insn;
        if (!undoes_frame(w->arch, insn))
            break;
    }
    return NULL;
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
            if (i > 0 && (row->vaddr == frame->start || epilogue_exit(w, row)))
                count++;
            else
                vec_push(&rows, *row);
        }
        if (i > 0 && rows.count > start + 1) {
            rows.items[start] = rows.items[start + 1];
            rows.items[start].vaddr = frame->start;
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

/* An epilogue belongs to the statement that leads into it, if that is a return or a tail call, or
 * else to the method's only return. Without the IL, a lone epilogue keeps its line and the others
 * take that of the statement before them. */
size_t reline_epilogues(struct method_work *w)
{
    struct method *method = w->method;
    struct line_set returns = return_lines(w);
    if (!w->program->model->is_optimized && returns.count < 2)
        return 0;
    VEC(struct line_row *) epilogues = {0};
    vec_each (row, &method->rows)
        if (row->vaddr > method->code.start && row->vaddr < method->frames.items->end &&
            epilogue_exit(w, row))
            vec_push(&epilogues, row);

    size_t count = 0;
    const struct origin *origins = epilogues.count ? find_origins(w) : NULL;
    for (size_t i = 0; i < epilogues.count && (returns.count || epilogues.count > 1); i++) {
        struct line_row *row = epilogues.items[i];
        size_t index = code_index(&w->code, row->vaddr);
        uint32_t line = line_leading_to(w, index, origins[index]);
        bool is_tail_call = epilogue_exit(w, row)->flow != FLOW_RETURN;
        if (returns.count && !is_tail_call && !line_set_has(returns, line))
            line = returns.items[0] == *vec_last(&returns) ? returns.items[0] : 0;
        count += line != row->line;
        row->line = line;
    }
    vec_deinit(&epilogues);
    return count;
}
