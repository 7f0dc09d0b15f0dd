#include "dwarfgen/passes/claims.h"

#include "dwarfgen/code/flow.h"
#include "dwarfgen/passes/own_writes.h"

#define each_bit(index, set)                                                                       \
    for (uint64_t rest_ = (set), index; rest_ && (index = (uint64_t)__builtin_ctzll(rest_), true); \
         rest_ &= rest_ - 1)

/* Up to 64 claims, a bit each. */
struct batch {
    struct method_work *work;
    struct claim *claims;
    size_t count;

    register_set registers;
    uint64_t by_register[64];
    uint64_t arrives, on_stack, has_references, may_change, is_exposed;
    /* For each instruction. */
    uint64_t *given, *starts, *ends, *reads, *replaces, *live, *holds;
};

register_set location_registers(enum arch arch, const struct location *location)
{
    register_set registers = 0;
    for (unsigned i = 0; i < location->count; i++)
        registers |= register_bit(register_from_dwarf(arch, location->places[i].reg));
    return registers;
}

static void classify(struct batch *b)
{
    for (size_t i = 0; i < b->count; i++) {
        const struct claim *claim = &b->claims[i];
        register_set registers = location_registers(b->work->arch, &claim->location);
        uint64_t bit = (uint64_t)1 << i;
        b->registers |= registers;
        each_bit (reg, registers)
            b->by_register[reg] |= bit;
        b->arrives |= claim->arrives ? bit : 0;
        b->on_stack |= registers ? 0 : bit;
        b->has_references |=
            claim->variable->type->has_references || claim->variable->is_artificial ? bit : 0;
        b->may_change |= claim->may_change ? bit : 0;

        const struct code *code = &b->work->code;
        vec_each (span, &claim->given)
            for (size_t at = code_index(code, span->start);
                 at < code->insns.count && code->insns.items[at].vaddr < span->end; at++)
                b->given[at] |= bit;
    }
}

static uint64_t claims_on(const struct batch *b, register_set registers)
{
    uint64_t claims = 0;
    each_bit (reg, registers & b->registers)
        claims |= b->by_register[reg];
    return claims;
}

int64_t frame_offset(const struct method_work *w, const struct insn *insn)
{
    const struct frame_layout *body = &w->layouts[0];
    int32_t base = OFFSET_UNKNOWN;
    if (insn->memory.base == frame_pointer_of(w->arch) && body->fp_offset != OFFSET_UNKNOWN)
        base = body->fp_offset;
    else if (insn->memory.base == stack_pointer_of(w->arch) &&
             insn->vaddr < w->method->frames.items->end)
        base = body->sp_offset;
    if (!insn->memory.access || base == OFFSET_UNKNOWN || insn->vaddr < w->first_statement)
        return OFFSET_UNKNOWN;
    return (int64_t)base + insn->memory.displacement;
}

/* Every local has a slot to itself, so any write there is its own. */
static void note_stack_access(struct batch *b, size_t index)
{
    const struct insn *insn = &b->work->code.insns.items[index];
    int64_t start = frame_offset(b->work, insn);
    int64_t end = start + (insn->memory.access == ACCESS_ADDRESS ? 1 : insn->memory.size);
    if (start == OFFSET_UNKNOWN)
        return;
    each_bit (i, b->on_stack) {
        const struct claim *claim = &b->claims[i];
        const struct place *slot = claim->location.places;
        int64_t slot_end = (int64_t)slot->offset +
                           (slot->kind == PLACE_INDIRECT ? 8 : claim->variable->type->size);
        uint64_t bit = (uint64_t)1 << i;
        if (end <= slot->offset || start >= slot_end)
            continue;
        if (insn->memory.access & (ACCESS_READ | ACCESS_ADDRESS))
            b->reads[index] |= bit;
        if (insn->memory.access == ACCESS_WRITE && start <= slot->offset && end >= slot_end)
            b->replaces[index] |= bit;
        /* The JIT drops no store to a variable whose address escapes, and the collector knows it. A
         * struct's address is also taken just to fill it. */
        if (insn->memory.access == ACCESS_ADDRESS && claim->assignments->is_addressed &&
            !type_is_struct(claim->variable->type))
            b->is_exposed |= bit;
        if (insn->memory.access != ACCESS_READ && claim->seeks_own_writes &&
            !claim->variable->is_parameter)
            b->starts[index] |= bit;
    }
}

static bool solve(struct batch *b)
{
    const struct code *code = &b->work->code;
    for (size_t i = 0; i < code->insns.count; i++) {
        /* That a call or a return reads a register is only a guess. */
        b->reads[i] =
            claims_on(b, code->insns.items[i].reads) &
            (code->insns.items[i].flow == FLOW_NEXT || code->insns.items[i].flow == FLOW_BRANCH
                 ? UINT64_MAX
                 : ~b->may_change);
        b->replaces[i] = b->ends[i] = claims_on(b, code->insns.items[i].writes);
        if (b->on_stack)
            note_stack_access(b, i);
    }
    b->may_change &= ~b->is_exposed;
    b->has_references &= ~b->is_exposed;
    if ((b->may_change | b->has_references) &&
        !flow_live(code, b->reads, b->replaces, b->on_stack, b->live))
        return false;

    for (size_t i = 0; i < code->insns.count; i++) {
        uint64_t live_after = i + 1 < code->insns.count ? b->live[i + 1] : 0;
        if (code->insns.items[i].flow == FLOW_CALL)
            b->ends[i] |= b->has_references & ~live_after & ~b->given[i];
    }
    struct must_problem problem = {b->arrives, b->given, b->ends, b->starts, b->on_stack};
    return flow_must_hold(code, &problem, b->holds);
}

static void switch_claims(struct batch *b, uint64_t *open, uint64_t now, uint64_t vaddr,
                          uint64_t *since)
{
    each_bit (i, *open ^ now) {
        if (now >> i & 1)
            since[i] = vaddr;
        else
            spans_add(&b->claims[i].holds, (struct span){since[i], vaddr});
    }
    *open = now;
}

/* Debuggers look a caller's variables up at the last byte of its call, so that byte is left out for
 * what the call destroys. */
static void collect_spans(struct batch *b)
{
    const struct method_work *w = b->work;
    uint64_t open = 0, since[64] = {0};
    for (size_t i = 0; i < w->code.insns.count; i++) {
        const struct insn *insn = &w->code.insns.items[i];
        bool is_arriving = insn->vaddr < w->first_statement ||
                           insn->vaddr <= w->layouts[0].prologue_end; /* nothing was assigned yet */
        uint64_t holds = b->holds[i] & (is_arriving ? UINT64_MAX : ~b->may_change | b->live[i]);
        switch_claims(b, &open, holds, insn->vaddr, since);
        if (insn->flow == FLOW_CALL)
            switch_claims(b, &open, holds & ~b->ends[i], insn->vaddr + insn->size - 1, since);
    }
    switch_claims(b, &open, 0, w->method->code.end, since);
}

void claims_settle(struct method_work *w, struct claim *claims, size_t count)
{
    size_t length = w->code.insns.count;
    if (!count || !length)
        return;
    struct own_writes own = {0};
    own_writes_find(w, claims, count, &own);
    uint64_t *words = arena_array(&w->scratch, uint64_t, 7 * length);

    for (size_t first = 0, next_write = 0; first < count; first += 64) {
        struct batch b = {w, claims + first, count - first < 64 ? count - first : 64};
        uint64_t **arrays[] = {&b.given,    &b.starts, &b.ends, &b.reads,
                               &b.replaces, &b.live,   &b.holds};
        for (size_t i = 0; i < COUNT_OF(arrays); i++)
            *arrays[i] = memset(words + i * length, 0, length * sizeof *words);
        classify(&b);
        for (; next_write < own.count && own.items[next_write].claim < first + b.count;
             next_write++)
            b.starts[own.items[next_write].insn] |= (uint64_t)1
                                                    << (own.items[next_write].claim - first);
        if (solve(&b))
            collect_spans(&b);
    }
    vec_deinit(&own);
}
