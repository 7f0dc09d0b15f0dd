#include "dwarfgen/passes/own_writes.h"

#include "dwarfgen/code/flow.h"
#include "dwarfgen/rows.h"

/* How many instructions are followed from a write to the end of its statement. */
enum { STATEMENT_STEP_LIMIT = 400 };

struct finder {
    struct method_work *work;
    const struct code *code;
    /* For each instruction. */
    register_set *live, *reported;   /* `reported` holds another variable, says the JIT */
    register_set *taken, *contested; /* written for one claim; for several */
    bool *starts_statement;
    size_t *row_starts; /* for each row, and after the last */
};

static bool prepare(struct finder *f)
{
    struct method_work *w = f->work;
    const struct method *method = w->method;
    size_t count = f->code->insns.count;
    register_set *reads = arena_array(&w->scratch, register_set, count * 6),
                 *writes = reads + count;
    f->live = writes + count;
    f->reported = f->live + count;
    f->taken = f->reported + count;
    f->contested = f->taken + count;
    for (size_t i = 0; i < count; i++) {
        reads[i] = f->code->insns.items[i].reads;
        writes[i] = f->code->insns.items[i].writes;
    }

    f->starts_statement = arena_array(&w->scratch, bool, count + 1);
    f->row_starts = arena_array(&w->scratch, size_t, method->rows.count + 1);
    for (size_t i = 0; i <= method->rows.count; i++) {
        f->row_starts[i] =
            i < method->rows.count ? code_index(f->code, method->rows.items[i].vaddr) : count;
        /* The rows of one line count as one: a `foreach` works out its collection in the first,
         * and assigns its variable in a later one. */
        f->starts_statement[f->row_starts[i]] |=
            !i || i == method->rows.count ||
            (!method->rows.items[i].is_inferred &&
             method->rows.items[i].line != method->rows.items[i - 1].line);
    }

    list_each (variable, method->variables) {
        for (size_t r = 0; !variable->is_unbounded && r < variable->ranges.count; r++) {
            const struct located_span *range = &variable->ranges.items[r];
            register_set registers = location_registers(w->arch, &range->location);
            for (size_t i = code_index(f->code, range->span.start);
                 registers && i < count && f->code->insns.items[i].vaddr < range->span.end; i++)
                f->reported[i] |= registers;
        }
    }
    return flow_live(f->code, reads, writes, 0, f->live);
}

/* Whether some way from instruction `index` on reaches the next statement with `reg` unchanged,
 * still needed, and not said to be another variable's. */
static bool outlasts_statement(const struct finder *f, size_t index, register_set reg,
                               unsigned *steps)
{
    for (; index < f->code->insns.count && (*steps)++ < STATEMENT_STEP_LIMIT; index++) {
        const struct insn *insn = &f->code->insns.items[index];
        if (!(f->live[index] & reg) || (f->reported[index] & reg))
            return false;
        if (f->starts_statement[index])
            return true;
        if (insn->writes & reg)
            return false;
        bool jumps = (insn->flow == FLOW_BRANCH || insn->flow == FLOW_JUMP) &&
                     span_holds(f->work->method->code, insn->target);
        if (jumps && outlasts_statement(f, code_index(f->code, insn->target), reg, steps))
            return true;
        if (!insn_falls_through(insn))
            return false;
    }
    return false;
}

static void search_row(const struct finder *f, size_t row, register_set reg, uint32_t claim,
                       struct own_writes *out)
{
    register_set results = convention_of(f->code->arch).first_results;
    for (size_t i = f->row_starts[row]; i < f->row_starts[row + 1]; i++) {
        const struct insn *insn = &f->code->insns.items[i];
        unsigned steps = 0;
        if ((insn->writes & reg) && (insn->flow != FLOW_CALL || (reg & results)) &&
            outlasts_statement(f, i + 1, reg, &steps))
            vec_push(out, (struct own_write){claim, (uint32_t)i});
    }
}

static void search(const struct finder *f, const struct claim *claim, uint32_t index,
                   register_set reg, struct own_writes *out)
{
    const struct method *method = f->work->method;
    const struct assignments *assignments = claim->assignments;
    size_t first = out->count;
    for (size_t row = 0; row < method->rows.count; row++) {
        if (assignments->is_known ? line_set_has(assignments->lines, method->rows.items[row].line)
                                  : out->count - first < 2)
            search_row(f, row, reg, index, out);
    }
    if (!assignments->is_known && out->count - first > 1)
        out->count = first;
    /* A `for` sets its counter twice on one line. With one write there, the JIT counts in another
     * register, and that write is of something else, such as the limit. */
    const struct line_set *lines = &assignments->lines;
    bool is_counter =
        assignments->is_known && lines->count > 1 && lines->items[0] == *vec_last(lines);
    if (is_counter && out->count - first == 1)
        out->count = first;
    for (size_t i = first; i < out->count; i++) {
        f->contested[out->items[i].insn] |= f->taken[out->items[i].insn] & reg;
        f->taken[out->items[i].insn] |= reg;
    }
}

/* The claim's one register, if it is worth a search. */
static register_set sought_register(enum arch arch, const struct claim *claim)
{
    const struct assignments *assignments = claim->assignments;
    bool is_assigned =
        assignments->is_known ? assignments->lines.count > 0 : !claim->variable->is_parameter;
    if (!claim->seeks_own_writes || !is_assigned || claim->location.count != 1 ||
        claim->location.places->kind != PLACE_REGISTER)
        return 0;
    return location_registers(arch, &claim->location);
}

void own_writes_find(struct method_work *w, const struct claim *claims, size_t count,
                     struct own_writes *out)
{
    struct finder f = {w, &w->code};
    for (uint32_t i = 0; i < count; i++) {
        register_set reg = sought_register(w->arch, &claims[i]);
        if (reg && !f.live && !prepare(&f))
            return;
        if (reg)
            search(&f, &claims[i], i, reg, out);
    }

    size_t kept = 0;
    for (size_t i = 0; f.contested && i < out->count; i++)
        if (!(f.contested[out->items[i].insn] &
              sought_register(w->arch, &claims[out->items[i].claim])))
            out->items[kept++] = out->items[i];
    out->count = kept;
}
