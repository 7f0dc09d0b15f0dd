/* narrow.c: bounds each location by what the machine code shows.
 *
 * The compiler drops the bounds of a variable that has a single range, so its register is claimed
 * for the whole method. Such a variable keeps that range if the JIT's record has it, and what
 * claims.c can prove. The ranges that the JIT reported are kept, less the parts that cannot be
 * true, and a variable with one value for life is followed past their ends for as long as that
 * value stays. */
#include "dwarfgen/passes/claims.h"

/* A variable that moves between more places than this is not followed past its ranges. */
enum { PLACES_PER_VARIABLE = 4 };

typedef VEC(struct located_span) range_list;
typedef VEC(struct claim) claim_list;

static void add_range(range_list *list, struct span span, const struct location *location)
{
    if (span_is_empty(span))
        return;
    if (list->count && vec_last(list)->span.end == span.start &&
        location_equal(&vec_last(list)->location, location))
        vec_last(list)->span.end = span.end;
    else
        vec_push(list, (struct located_span){span, *location});
}

/* The JIT gives a parameter that dies at once a range of one byte. It says that an argument stays
 * in its register for all of the prologue, which may use that register. And where it has spilled a
 * value, it may go on naming a scratch register, which no call but a write barrier keeps. */
static void trim_range(const struct method_work *w, struct located_span range, bool is_arrival,
                       range_list *out)
{
    const struct code *code = &w->code;
    register_set registers = location_registers(w->arch, &range.location);
    size_t i = code_index(code, range.span.start), end = code_index(code, range.span.end);
    range.span = (struct span){code_address(code, i), code_address(code, end)};
    /* Only a register that the compiler named can be trusted to be rewritten with the variable. */
    bool is_inferred = range.location.count > 1 || range.location.places->kind != PLACE_REGISTER;

    for (; registers && i < end; i++) {
        const struct insn *insn = &code->insns.items[i];
        uint64_t next = insn->vaddr + insn->size;
        if (!(insn->writes & registers))
            continue;
        if (insn->flow == FLOW_CALL) {
            add_range(out, (struct span){range.span.start, next - 1}, &range.location);
            if (!insn->calls_barrier)
                return;
            range.span.start = next;
        } else if (is_arrival && (insn->vaddr < w->first_statement || is_inferred)) {
            range.span.end = next;
            break;
        }
    }
    add_range(out, range.span, &range.location);
}

static bool arrives_in(const struct method_work *w, const struct variable *variable,
                       const struct located_span *range)
{
    return variable->is_parameter && range->span.start == w->method->code.start;
}

static void trim_reported(struct method_work *w, struct variable *variable, range_list *scratch)
{
    scratch->count = 0;
    vec_each (range, &variable->ranges)
        trim_range(w, *range, arrives_in(w, variable, range), scratch);
    array_assign(&variable->ranges, &w->scratch, scratch);
}

/* The JIT numbers a method's parameters, and then its locals. */
static struct span recorded_span(const struct method_work *w, const struct variable *variable,
                                 size_t position)
{
    const struct source_local *local = variable->source;
    if (!w->recorded || !(variable->is_parameter || (local && !local->is_hoisted)))
        return (struct span){0};
    size_t number = variable->is_parameter ? position : w->method->parameters.count + local->slot;
    uint64_t start = w->method->code.start;
    for (size_t i = 0; i < w->recorded->range_count; i++) {
        const struct record_range *range = &w->recorded->ranges[i];
        if (range->variable == (int64_t)number)
            return span_overlap((struct span){start + range->code_start, start + range->code_end},
                                w->method->code);
    }
    return (struct span){0};
}

/* For the claim of a variable whose bounds were dropped. */
static void note_recorded_range(struct method_work *w, struct claim *claim, size_t position,
                                range_list *scratch)
{
    struct located_span range = {recorded_span(w, claim->variable, position), claim->location};
    scratch->count = 0;
    if (!span_is_empty(range.span) && w->code.insns.count)
        trim_range(w, range, arrives_in(w, claim->variable, &range), scratch);
    array_assign(&claim->recorded, &w->scratch, scratch);
}

static struct claim *claim_for(claim_list *claims, size_t first, struct variable *variable,
                               const struct assignments *assignments,
                               const struct location *location)
{
    for (size_t i = first; i < claims->count; i++)
        if (location_equal(&claims->items[i].location, location))
            return &claims->items[i];
    if (claims->count - first == PLACES_PER_VARIABLE)
        return NULL;
    /* Without the IL a parameter is taken to keep its value, as nearly all do. */
    bool may_change =
        assignments->is_known ? !is_constant(assignments, variable) : !variable->is_parameter;
    vec_push(claims,
             (struct claim){variable, assignments, *location,
                            .seeks_own_writes = variable->is_unbounded, .may_change = may_change});
    return vec_last(claims);
}

static void make_claims(struct method_work *w, struct variable *variable, size_t position,
                        claim_list *claims)
{
    struct assignments *assignments = arena_new(&w->scratch, struct assignments);
    *assignments = assignments_of(w, variable, position);
    size_t first = claims->count;
    bool is_followed = w->program->model->is_optimized && is_constant(assignments, variable);

    vec_each (range, &variable->ranges) {
        bool is_arrival = arrives_in(w, variable, range);
        if (!variable->is_unbounded && !is_followed && !is_arrival)
            continue;
        struct claim *claim = claim_for(claims, first, variable, assignments, &range->location);
        if (claim && !variable->is_unbounded && is_followed)
            spans_add(&claim->given, range->span);
        else if (claim && is_arrival)
            claim->arrives = true;
    }
}

/* Adds what the claim proved, within `limit`, wherever the variable has no location yet. */
static void fill_gaps(struct method_work *w, const struct claim *claim, struct span limit,
                      range_list *merged)
{
    struct variable *variable = claim->variable;
    const struct located_span *old = variable->ranges.items, *end = old + variable->ranges.count;
    merged->count = 0;
    vec_each (proven, &claim->holds) {
        struct span rest = span_overlap(*proven, limit);
        while (!span_is_empty(rest)) {
            if (merged->items && merged->count && vec_last(merged)->span.end > rest.start)
                rest.start = vec_last(merged)->span.end;
            if (old == end || old->span.start >= rest.end) {
                add_range(merged, rest, &claim->location);
                break;
            }
            add_range(merged, (struct span){rest.start, old->span.start}, &claim->location);
            add_range(merged, old->span, &old->location);
            old++;
        }
    }
    for (; old < end; old++)
        add_range(merged, old->span, &old->location);
    array_assign(&variable->ranges, &w->scratch, merged);
}

/* A parameter that may change is only followed to the place where a breakpoint on its method stops.
 */
static struct span trusted_span(const struct method_work *w, const struct claim *claim)
{
    struct span code = w->method->code;
    if (claim->seeks_own_writes ||
        (w->program->model->is_optimized && is_constant(claim->assignments, claim->variable)))
        return code;
    return (struct span){
        code.start, code_address(&w->code, code_index(&w->code, w->layouts[0].prologue_end + 1))};
}

/* Unoptimised code keeps a local in its slot throughout, as the compiler says. */
static bool stands_as_it_is(const struct method_work *w, const struct variable *variable)
{
    return !variable->ranges.count ||
           (variable->is_unbounded && !w->program->model->is_optimized &&
            variable->ranges.items->location.places->kind != PLACE_REGISTER);
}

/* Moves them out of the scratch arena, to where the original ones were if they fit. */
static void keep_ranges(struct method_work *w, struct variable *variable,
                        const struct variable *original)
{
    const struct located_span *ranges = variable->ranges.items;
    size_t count = variable->ranges.count;
    variable->ranges.items = count <= original->ranges.count
                                 ? original->ranges.items
                                 : arena_array(w->arena, struct located_span, count);
    if (count)
        memmove(variable->ranges.items, ranges, count * sizeof *ranges);
}

size_t narrow_locations(struct method_work *w)
{
    claim_list claims = {0};
    range_list scratch = {0};
    size_t position = 0, count = 0;
    if (w->program->keep_unproven)
        return 0;

    VEC(struct variable) originals = {0};
    list_each (variable, w->method->variables) {
        vec_push(&originals, *variable);
        if (!variable->is_unbounded && variable->ranges.count && w->code.insns.count)
            trim_reported(w, variable, &scratch);
        if (!stands_as_it_is(w, variable))
            make_claims(w, variable, position, &claims);
        if (variable->is_unbounded && claims.count && vec_last(&claims)->variable == variable)
            note_recorded_range(w, vec_last(&claims), position, &scratch);
        position += variable->is_parameter;
    }
    claims_settle(w, claims.items, claims.count);

    vec_each (claim, &claims) {
        if (claim->variable->is_unbounded) {
            claim->variable->is_unbounded = false;
            claim->variable->ranges.items = claim->recorded.items;
            claim->variable->ranges.count = claim->recorded.count;
            count++;
        }
        if (claim->holds.count)
            fill_gaps(w, claim, trusted_span(w, claim), &scratch);
        vec_deinit(&claim->given);
        vec_deinit(&claim->holds);
    }
    struct variable *narrowed = w->method->variables;
    vec_each (original, &originals) {
        keep_ranges(w, narrowed, original);
        narrowed = narrowed->next;
    }
    vec_deinit(&originals);
    vec_deinit(&claims);
    vec_deinit(&scratch);
    return count;
}
