#include "symbolize/links.h"

/* With more pairs of sites than this, nothing is answered. */
enum { PAIR_LIMIT = 256 };

static bool find_method(const struct name_table *table, uint64_t site, uint32_t *out)
{
    struct named_code code;
    if (!name_table_find_code(table, site, &code) ||
        !name_table_find_code(table, code.method_start, &code))
        return false;
    *out = code.index;
    return true;
}

static bool may_be_neighbours(const struct name_table *table, uint64_t callee, uint64_t caller)
{
    struct table_call call;
    uint32_t method;
    bool is_listed = call_table_find(table, caller + 1, &call) ||
                     call_table_find_plain(table, caller + 1, &call);
    return !is_listed || !find_method(table, callee, &method) ||
           tail_calls_may_lead_to(table, &call, method, STACK_IS_LOGGED);
}

static bool are_equal(const struct tail_calls *a, const struct tail_calls *b)
{
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (a->items[i].vaddr != b->items[i].vaddr || a->items[i].kind != b->items[i].kind)
            return false;
    return a->count == b->count;
}

void links_find_tail_calls(const struct name_table *table, struct site_list callee,
                           struct site_list caller, struct tail_calls *out)
{
    size_t pairs = callee.count * caller.count;
    out->count = 0;
    for (size_t i = 0; i < pairs && pairs <= PAIR_LIMIT; i++) {
        uint64_t newer = callee.items[i % callee.count], older = caller.items[i / callee.count];
        struct tail_calls found;
        if (pairs > 1 && !may_be_neighbours(table, newer, older))
            continue;
        if (!tail_calls_find(table, newer, older, STACK_IS_LOGGED, &found) ||
            (out->count && !are_equal(out, &found))) {
            out->count = 0;
            return;
        }
        *out = found;
    }
}

static bool has_handler(const struct name_table *table, uint32_t method)
{
    struct named_code next;
    return name_table_code(table, method + 1, &next) && next.method_start != next.start;
}

typedef VEC(uint32_t) method_vec;

/* A state machine's frame may be followed by that of its awaiter, which threw the exception again.
 * That of runtime async is followed by its caller's, even if both were suspended: where a task lies
 * between them, .NET 11 prints a line that says so. */
static bool list_goals(const struct name_table *table, const struct link_target *target,
                       method_vec *out)
{
    bool may_be_throw = target->is_throw;
    vec_each (site, &target->callee) {
        uint32_t method;
        if (!find_method(table, *site, &method))
            return false;
        /* Under exception dispatch, a log goes on with the caller of the handler's method. */
        struct named_code code;
        if (!name_table_code(table, method, &code) || code.is_plumbing)
            return false;
        unsigned traits = call_table_traits(table, method);
        if ((traits & TRAIT_EXPORTED) || (target->may_be_handler && has_handler(table, method)))
            return false;
        may_be_throw |= (traits & TRAIT_ASYNC) && !(traits & TRAIT_RUNTIME_ASYNC);
        if (!out->count || *vec_last(out) != method)
            vec_push(out, method);
    }
    if (may_be_throw)
        vec_push(out, THROW_AS_CALLEE);
    return out->count && out->count <= PAIR_LIMIT;
}

static bool may_lead_to_any(const struct name_table *table, const struct table_call *call,
                            const method_vec *goals)
{
    vec_each (goal, goals)
        if (tail_calls_may_lead_to(table, call, *goal, STACK_IS_LOGGED))
            return true;
    return false;
}

bool links_find_calls(const struct name_table *table, uint64_t start,
                      const struct link_target *target, site_vec *out)
{
    method_vec goals = {0};
    struct named_code body;
    bool is_certain = name_table_find_code(table, start, &body) &&
                      (call_table_traits(table, body.index) & TRAIT_ALL_CALLS_LISTED) &&
                      list_goals(table, target, &goals);
    if (is_certain) {
        struct call_reader reader;
        call_reader_begin(&reader, table, &body, true);
        for (struct table_call call; call_reader_next(&reader, &call);)
            if (!call.is_jump && may_lead_to_any(table, &call, &goals))
                vec_push(out, call.end - 1);
    }
    vec_deinit(&goals);
    return is_certain;
}
