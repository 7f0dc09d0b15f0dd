#include "dwarfgen/code/flow.h"

/* A sweep settles all that flows its own way, and each loop within a loop takes one more. */
enum { SWEEP_LIMIT = 64 };

struct must_solver {
    uint64_t *facts;
    bool *is_reached;
    const uint64_t *given;
};

/* Whether that told the instruction anything new. */
static bool arrive(struct must_solver *s, size_t index, uint64_t facts)
{
    facts |= s->given[index];
    if (s->is_reached[index]) {
        if ((s->facts[index] & facts) == s->facts[index])
            return false;
        facts &= s->facts[index];
    }
    s->is_reached[index] = true;
    s->facts[index] = facts;
    return true;
}

static bool sweep_forward(const struct code *code, const struct must_problem *problem,
                          struct must_solver *s)
{
    bool must_repeat = false;
    size_t next_edge = 0;
    for (size_t i = 0; i < code->insns.count; i++) {
        uint64_t after = (s->facts[i] & ~problem->ends[i]) | problem->starts[i];
        if (s->is_reached[i] && i + 1 < code->insns.count &&
            insn_falls_through(&code->insns.items[i]))
            arrive(s, i + 1, after);
        for (; next_edge < code->edges.count && code->edges.items[next_edge].from == i;
             next_edge++) {
            const struct edge *edge = &code->edges.items[next_edge];
            uint64_t carried =
                edge->is_exceptional ? s->facts[i] & after & problem->survives_exceptions : after;
            if (s->is_reached[i])
                must_repeat |= arrive(s, edge->to, carried) && edge->to <= i;
        }
    }
    return must_repeat;
}

bool flow_must_hold(const struct code *code, const struct must_problem *problem, uint64_t *out)
{
    size_t count = code->insns.count;
    struct must_solver s = {out, memory_zeroed(count, sizeof(bool)), problem->given};
    memcpy(out, problem->given, count * sizeof *out);
    arrive(&s, 0, problem->at_entry);
    if (problem->second_entry)
        arrive(&s, problem->second_entry, 0);

    unsigned sweeps = 0;
    while (sweep_forward(code, problem, &s) && sweeps < SWEEP_LIMIT)
        sweeps++;
    free(s.is_reached);
    return sweeps < SWEEP_LIMIT;
}

bool flow_live(const struct code *code, const uint64_t *reads, const uint64_t *replaces,
               uint64_t survives_exceptions, uint64_t *out)
{
    size_t count = code->insns.count;
    bool has_loop = false;
    vec_each (edge, &code->edges)
        has_loop |= edge->to <= edge->from;
    memset(out, 0, count * sizeof *out);

    for (unsigned sweeps = 0; sweeps < SWEEP_LIMIT; sweeps++) {
        bool changed = false;
        size_t edges_left = code->edges.count;
        for (size_t i = count; i-- > 0;) {
            uint64_t after =
                i + 1 < count && insn_falls_through(&code->insns.items[i]) ? out[i + 1] : 0;
            for (; edges_left && code->edges.items[edges_left - 1].from == i; edges_left--) {
                const struct edge *edge = &code->edges.items[edges_left - 1];
                after |= out[edge->to] & (edge->is_exceptional ? survives_exceptions : UINT64_MAX);
            }
            uint64_t before = (after & ~replaces[i]) | reads[i];
            changed |= before != out[i];
            out[i] = before;
        }
        if (!changed || !has_loop)
            return true;
    }
    return false;
}
