/* moved_code.c: the lines of optimised code that stands apart from its statement.
 *
 * The compiler writes a row only where a statement starts, and the JIT orders blocks as it likes. A
 * block that has no row would pass for part of whatever lies before it: the second half of a
 * condition, an inlined slow path, the throw for an index out of range. So lines follow control
 * flow instead of addresses. */
#include "dwarfgen/passes/assignments.h"
#include "dwarfgen/rows.h"

/* Each sweep takes lines along one more backward jump. */
enum { SWEEP_LIMIT = 8 };

/* The line that leads to an instruction: none yet, one, or zero for several. */
struct origin {
    bool is_reached, is_await;
    uint32_t file, line;
};

struct tracer {
    const struct method *method;
    const struct code *code;
    struct line_set awaits;
    struct origin *lines, *jumps; /* for each instruction: its line, and what jumps to it */
    const struct line_row **rows; /* the row that starts at it */
};

static bool is_same(struct origin a, struct origin b)
{
    return a.is_reached == b.is_reached && a.line == b.line && (!a.line || a.file == b.file);
}

/* The code that takes the result of an await, and throws if that failed, is reached from the await
 * and, on resumption, past the statements before it. */
static bool outranks(struct origin await, struct origin other)
{
    return await.is_await && await.line > other.line;
}

static struct origin merge(struct origin a, struct origin b)
{
    if (!b.is_reached || is_same(a, b) || outranks(a, b))
        return a;
    return !a.is_reached || outranks(b, a) ? b : (struct origin){true, false, a.file, 0};
}

static struct origin line_at(const struct tracer *t, size_t i)
{
    const struct line_row *row = t->rows[i];
    if (row && row->line)
        return (struct origin){true, line_set_has(t->awaits, row->line), row->file, row->line};
    struct origin before = {0};
    if (row)
        before = (struct origin){true, false, row->file, 0};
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
        struct origin line = line_at(t, i);
        bool is_new = !is_same(line, t->lines[i]);
        t->lines[i] = line;
        t->jumps[i] = (struct origin){0};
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

static size_t write_rows(const struct tracer *t, struct method_work *w)
{
    row_list rows = {0};
    size_t count = 0;
    const struct line_row *next = t->method->rows.items, *end = next + t->method->rows.count;
    for (size_t i = 0; i < t->code->insns.count; i++) {
        const struct insn *insn = &t->code->insns.items[i];
        for (; next < end && next->vaddr < insn->vaddr + insn->size; next++)
            vec_push(&rows, *next);
        struct origin line = t->lines[i];
        if (!rows.count || t->rows[i] || insn->flow == FLOW_TRAP || !line.is_reached)
            continue;
        const struct line_row *last = vec_last(&rows);
        if (is_same(line, (struct origin){true, false, last->file, last->line}))
            continue;
        vec_push(&rows, (struct line_row){insn->vaddr, line.file, line.line, .is_inferred = true,
                                          .is_sequel = line.line != 0});
        count++;
    }
    if (count)
        array_assign(&w->method->rows, w->arena, &rows);
    vec_deinit(&rows);
    return count;
}

size_t reline_moved_code(struct method_work *w)
{
    size_t count = w->code.insns.count;
    if (!w->program->model->is_optimized || !w->method->rows.count || !w->code.edges.count)
        return 0;
    struct tracer t = {w->method, &w->code, await_lines(w)};
    t.lines = arena_array(&w->scratch, struct origin, 2 * count);
    t.jumps = t.lines + count;
    t.rows = arena_array(&w->scratch, const struct line_row *, count + 1);
    vec_each (row, &w->method->rows)
        t.rows[code_index(&w->code, row->vaddr)] = row;
    for (unsigned round = 1; sweep(&t) && round < SWEEP_LIMIT;)
        round++;
    return write_rows(&t, w);
}
