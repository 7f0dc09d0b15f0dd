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
