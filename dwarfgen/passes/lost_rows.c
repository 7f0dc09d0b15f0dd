/* lost_rows.c: rows for the calls of statements that have none.
 *
 * The compiler writes a row only if the JIT reports the very offset at which a statement's IL
 * starts, and nothing else at that address. So one call in ten of an optimised program would have
 * the line of some statement before it, in every stack that passes through it. The IL tells which
 * statement calls a method of that name. */
#include "dwarfgen/passes/assignments.h"
#include "dwarfgen/rows.h"

struct call {
    uint64_t callee; /* the key of its name */
    uint32_t line;
    bool is_lost; /* no row has that line */
};

struct calls {
    struct call *items; /* by callee, then the lost ones first, then by line */
    size_t count;
};

static int compare_calls(const void *a, const void *b)
{
    const struct call *first = a, *second = b;
    int order = ORDER(first->callee, second->callee);
    order = order ? order : ORDER(second->is_lost, first->is_lost);
    return order ? order : ORDER(first->line, second->line);
}

/* None unless a lost statement makes one, and all statements are in the file of the rows. */
static struct calls list_calls(struct method_work *w, struct line_set rows)
{
    const struct method_source *source = w->source;
    struct calls calls = {arena_array(&w->scratch, struct call, source->call_count), 0};
    bool has_lost = false;
    for (size_t i = 0; i < source->call_count; i++) {
        const struct sequence_point *point = &source->points[source->calls[i].point];
        if (point->document != source->points->document)
            return calls;
        calls.items[i] = (struct call){0, point->line, !line_set_has(rows, point->line)};
        has_lost |= calls.items[i].is_lost;
    }
    for (; has_lost && calls.count < source->call_count; calls.count++)
        calls.items[calls.count].callee = slice_key(source->calls[calls.count].callee, 0);
    vec_sort(&calls, compare_calls);
    return calls;
}

static size_t first_from(struct calls calls, struct call key)
{
    return first_index(i, calls.count, compare_calls(&calls.items[i], &key) >= 0);
}

static bool has_call(struct calls calls, struct call key)
{
    return bsearch(&key, calls.items, calls.count, sizeof key, compare_calls) != NULL;
}

/* Constructors all have one name, which tells nothing. */
static bool find_callee(const struct method_work *w, const struct insn *insn, uint64_t *out)
{
    if (insn->flow != FLOW_CALL || insn->calls_barrier)
        return false;
    const struct method *callee = model_method_at(w->program->model, insn->target);
    if (!callee || callee->code.start != insn->target || !callee->identity || *callee->name == '.')
        return false;
    struct slice name = slice_of(callee->name);
    *out = slice_key(slice_before(name, slice_find(name, '<')), 0);
    return true;
}

/* The lost statements that call it, from one line up to another. */
static struct calls lost_calls(struct calls calls, uint64_t callee, uint32_t from, uint32_t to)
{
    size_t first = first_from(calls, (struct call){callee, from, true});
    return (struct calls){calls.items + first,
                          first_from(calls, (struct call){callee, to, true}) - first};
}

/* The line of a call that lies in the compiler's row for `given`, and so far has `current`. It is
 * zero if several lost statements could have made it. */
static uint32_t line_of_call(struct calls calls, struct line_set rows, uint64_t callee,
                             uint32_t given, uint32_t current, bool is_adrift)
{
    if (has_call(calls, (struct call){callee, given, false}))
        return given;
    size_t next = first_index(i, rows.count, rows.items[i] > given);
    uint32_t next_given = next < rows.count ? rows.items[next] : UINT32_MAX;
    struct calls makers = lost_calls(calls, callee, given, next_given);
    if (is_adrift || !given || !makers.count) /* it is not in the statements that follow */
        makers = lost_calls(calls, callee, 0, UINT32_MAX);
    if (!makers.count)
        return current;
    return makers.items->line == vec_last(&makers)->line ? makers.items->line : 0;
}

size_t restore_lost_rows(struct method_work *w)
{
    struct method *method = w->method;
    if (!w->source || !w->source->call_count || !method->rows.count)
        return 0;
    struct line_set given_lines = row_lines(w);
    struct calls calls = list_calls(w, given_lines);
    if (!calls.count)
        return 0;
    row_list rows = {0};
    size_t next = 0, count = 0;
    bool is_adrift = false; /* control does not fall from the start of the row to here */
    vec_each (insn, &w->code.insns) {
        is_adrift |= insn > w->code.insns.items && !insn_falls_through(insn - 1);
        while (next < method->rows.count && method->rows.items[next].vaddr <= insn->vaddr) {
            vec_push(&rows, method->rows.items[next++]);
            is_adrift = false;
        }
        uint64_t callee;
        if (!next || !find_callee(w, insn, &callee))
            continue;
        const struct line_row *given = &method->rows.items[next - 1];
        uint32_t current = vec_last(&rows)->line,
                 line = line_of_call(calls, given_lines, callee, given->line, current, is_adrift);
        if (line == current || (given->vaddr == insn->vaddr && given->line))
            continue;
        rows.count -= vec_last(&rows)->vaddr == insn->vaddr;
        vec_push(&rows, (struct line_row){insn->vaddr, given->file, line, .is_inferred = true,
                                          .is_sequel = line && line == given->line});
        count++;
    }
    while (next < method->rows.count)
        vec_push(&rows, method->rows.items[next++]);
    if (count)
        array_assign(&method->rows, w->arena, &rows);
    vec_deinit(&rows);
    return count;
}
