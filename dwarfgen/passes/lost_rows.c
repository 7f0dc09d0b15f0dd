/* lost_rows.c: rows for the calls of statements that have none.
 *
 * The compiler writes a row only if the JIT reports the very offset at which a statement's IL
 * starts, and nothing else at that address. So one call in ten of an optimised program would have
 * the line of some statement before it, in every stack that passes through it. The IL tells which
 * statement calls a method of that name. If none does, the call is from inlined code, which mostly
 * calls its own type, as List.Add does. */
#include "dwarfgen/passes/assignments.h"
#include "dwarfgen/rows.h"

enum { METHOD_SEED, TYPE_SEED };

struct call {
    uint64_t callee; /* the key of the method's name, or of its type's */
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
    struct calls calls = {arena_array(&w->scratch, struct call, 2 * source->call_count), 0};
    bool has_lost = false;
    for (size_t i = 0; i < source->call_count; i++) {
        const struct sequence_point *point = &source->points[source->calls[i].point];
        if (point->document != source->points->document)
            return calls;
        calls.items[i] = (struct call){0, point->line, !line_set_has(rows, point->line)};
        has_lost |= calls.items[i].is_lost;
    }
    for (size_t i = 0; has_lost && i < source->call_count; i++, calls.count += 2) {
        struct call *of_method = &calls.items[i], *of_type = of_method + source->call_count;
        *of_type = *of_method;
        of_method->callee = slice_key(source->calls[i].callee, METHOD_SEED);
        of_type->callee = slice_key(source->calls[i].owner, TYPE_SEED);
    }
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

static bool is_called(struct calls calls, uint64_t callee)
{
    size_t first = first_from(calls, (struct call){callee, 0, true});
    return first < calls.count && calls.items[first].callee == callee;
}

static const struct managed_method *find_callee(const struct method_work *w,
                                                const struct insn *insn)
{
    if (insn->flow != FLOW_CALL || insn->calls_barrier)
        return NULL;
    const struct method *callee = model_method_at(w->program->model, insn->target);
    return callee && callee->code.start == insn->target ? callee->identity : NULL;
}

static uint64_t key_of(const char *spelled, uint64_t seed)
{
    struct slice name = slice_of(spelled);
    return slice_key(slice_before(name, slice_find(name, '<')), seed);
}

/* The lost statements that call it, from one line up to another. */
static struct calls lost_calls(struct calls calls, uint64_t callee, uint32_t from, uint32_t to)
{
    size_t first = first_from(calls, (struct call){callee, from, true});
    return (struct calls){calls.items + first,
                          first_from(calls, (struct call){callee, to, true}) - first};
}

/* A call in the code. */
struct site {
    const struct managed_method *callee;
    uint32_t given,
        next_given;   /* the line of the compiler's row there, and the next that has one */
    uint32_t current; /* the line that it has so far */
    bool is_adrift;   /* control does not fall from the start of the row to here */
    bool returns;
};

/* Zero if several could have made it. */
static uint32_t line_among(struct calls makers, struct site site)
{
    if (!makers.count)
        return site.current;
    return makers.items->line == vec_last(&makers)->line ? makers.items->line : 0;
}

static uint32_t line_by_name(struct calls calls, uint64_t name, struct site site)
{
    if (has_call(calls, (struct call){name, site.given, false}))
        return site.given;
    struct calls makers = lost_calls(calls, name, site.given, site.next_given);
    if (site.is_adrift || !site.given || !makers.count) /* not in the statements that follow */
        makers = lost_calls(calls, name, 0, UINT32_MAX);
    return line_among(makers, site);
}

/* Any inlined code may call a class of helpers that throw, so those tell nothing. */
static uint32_t line_by_type(struct calls calls, struct site site)
{
    if (site.is_adrift || !site.given || !site.returns || !site.callee->owner ||
        site.callee->is_stub)
        return site.current;
    uint64_t type = key_of(site.callee->owner->name, TYPE_SEED);
    if (has_call(calls, (struct call){type, site.given, false}))
        return site.current;
    return line_among(lost_calls(calls, type, site.given, site.next_given), site);
}

static uint32_t line_of_call(struct calls calls, struct site site)
{
    uint64_t name = key_of(site.callee->name, METHOD_SEED);
    bool is_constructor = *site.callee->name == '.'; /* which all have one name */
    return !is_constructor && is_called(calls, name) ? line_by_name(calls, name, site)
                                                     : line_by_type(calls, site);
}

static uint32_t line_after(struct line_set lines, uint32_t line)
{
    size_t next = first_index(i, lines.count, lines.items[i] > line);
    return next < lines.count ? lines.items[next] : UINT32_MAX;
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
    bool is_adrift = false;
    vec_each (insn, &w->code.insns) {
        is_adrift |= insn > w->code.insns.items && !insn_falls_through(insn - 1);
        while (next < method->rows.count && method->rows.items[next].vaddr <= insn->vaddr) {
            vec_push(&rows, method->rows.items[next++]);
            is_adrift = false;
        }
        const struct managed_method *callee = next ? find_callee(w, insn) : NULL;
        if (!callee)
            continue;
        const struct line_row *given = &method->rows.items[next - 1];
        struct site site = {callee,
                            given->line,
                            line_after(given_lines, given->line),
                            vec_last(&rows)->line,
                            is_adrift,
                            .returns =
                                insn < vec_last(&w->code.insns) && insn[1].flow != FLOW_TRAP};
        uint32_t line = line_of_call(calls, site);
        if (line == site.current || (given->vaddr == insn->vaddr && given->line))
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
