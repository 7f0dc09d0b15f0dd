#include "dwarfgen/passes/row_flow.h"

#include "dwarfgen/passes/assignments.h"
#include "dwarfgen/rows.h"

static bool undoes_frame(enum arch arch, const struct insn *insn)
{
    register_set sp = register_bit(stack_pointer_of(arch)),
                 clobbered = convention_of(arch).clobbered;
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

const struct insn *row_epilogue_exit(const struct method_work *w, const struct line_row *row)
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

bool row_starts_statement(const struct method_work *w, const struct line_row *row)
{
    bool is_prologue =
        row->vaddr == w->method->code.start && w->layouts[0].prologue_end > row->vaddr;
    return row->line && !row->is_inferred && !is_prologue && !row_epilogue_exit(w, row);
}

struct line_set statement_lines(struct method_work *w)
{
    struct line_set lines = {arena_array(&w->scratch, uint32_t, w->method->rows.count), 0};
    vec_each (row, &w->method->rows)
        if (row_starts_statement(w, row))
            lines.items[lines.count++] = row->line;
    line_set_sort(&lines);
    return lines;
}

/* Each sweep takes lines along one more backward jump. */
enum { SWEEP_LIMIT = 8 };

struct tracer {
    const struct code *code;
    struct line_set awaits;
    struct flow_line *lines, *jumps; /* for each instruction: its line, and what jumps to it */
    const struct line_row **rows;    /* the row that starts at it */
};

static bool is_same(struct flow_line a, struct flow_line b)
{
    return a.is_reached == b.is_reached && a.line == b.line && (!a.line || a.file == b.file);
}

/* The code that takes the result of an await, and throws if that failed, is reached from the await
 * and, on resumption, past the statements before it. */
static bool outranks(struct flow_line await, struct flow_line other)
{
    return await.is_await && await.line > other.line;
}

static struct flow_line merge(struct flow_line a, struct flow_line b)
{
    if (!b.is_reached || is_same(a, b) || outranks(a, b))
        return a;
    return !a.is_reached || outranks(b, a) ? b : (struct flow_line){true, false, a.file, 0};
}

static struct flow_line line_at(const struct tracer *t, size_t i)
{
    const struct line_row *row = t->rows[i];
    if (row && row->line)
        return (struct flow_line){true, line_set_has(t->awaits, row->line), row->file, row->line};
    struct flow_line before = {0};
    if (row)
        before = (struct flow_line){true, false, row->file, 0};
    else if (i && insn_falls_through(&t->code->insns.items[i - 1]))
        before = t->lines[i - 1];
    return before.is_reached && !outranks(t->jumps[i], before) ? before : t->jumps[i];
}

/* False if another sweep would change nothing. */
static bool sweep(struct tracer *t)
{
    const struct edge *edge = t->code->edges.items, *end = edge + t->code->edges.count;
    bool may_change = false;
    for (size_t i = 0; i < t->code->insns.count; i++) {
        struct flow_line line = line_at(t, i);
        bool is_new = !is_same(line, t->lines[i]);
        t->lines[i] = line;
        t->jumps[i] = (struct flow_line){0};
        for (; edge < end && edge->from == i; edge++) {
            if (edge->is_exceptional)
                continue;
            t->jumps[edge->to] = merge(t->jumps[edge->to], line);
            may_change |=
                is_new && edge->to <= i && !(t->rows[edge->to] && t->rows[edge->to]->line);
        }
    }
    return may_change;
}

struct flow_line *row_flow_trace(struct method_work *w)
{
    size_t count = w->code.insns.count;
    struct tracer t = {&w->code, await_lines(w)};
    t.lines = arena_array(&w->scratch, struct flow_line, 2 * count);
    t.jumps = t.lines + count;
    t.rows = arena_array(&w->scratch, const struct line_row *, count + 1);
    vec_each (row, &w->method->rows)
        t.rows[code_index(&w->code, row->vaddr)] = row;
    for (unsigned round = 1; sweep(&t) && round < SWEEP_LIMIT;)
        round++;
    return t.lines;
}
