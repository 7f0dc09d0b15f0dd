/* pins.c: places the calls, the returns, and the instructions that use a field or can fault. */
#include "dwarfgen/lines/faults.h"
#include "dwarfgen/lines/placement.h"
#include "dwarfgen/passes/epilogues.h"

/* The first field of an object, and the length of an array, follow the pointer to its type. */
enum { FIRST_FIELD_OFFSET = 8 };
/* How many instructions before a call may be taken to set up its arguments. */
enum { LEAD_LIMIT = 12 };

struct pinner {
    struct placement *p;
    struct steps *steps;
    const struct code *code;
    struct arena *scratch;
    struct call_match match;
    const bool *can_fault;
    struct mark_cursor cursor;
    struct bits ahead; /* the steps that the order of calls lets come next */
};

/* What the steps that can have made an instruction have in common. */
struct verdict {
    const struct source_place *place;
    uint32_t step, count;
};

static void add_place(struct pinner *n, struct verdict *verdict, size_t step,
                      const struct source_place *place)
{
    verdict->place = place_merge(verdict->place, place, n->scratch);
    verdict->step = verdict->count++ ? NO_STEP : (uint32_t)step;
}

static void add_step(struct pinner *n, struct verdict *verdict, size_t step)
{
    add_place(n, verdict, step, steps_place(n->steps, step));
}

/* An object is allocated before the calls that make its constructor's arguments, so all of a
 * statement counts once a part of it does. */
static bool is_due(const struct pinner *n, size_t step)
{
    return bits_next(n->ahead, n->steps->steps.items[step].statement) <= step;
}

#define each_possible_step(step, n)                                                                \
    bits_each (step, mark_cursor_region(&(n)->cursor))                                             \
        if (is_due(n, step))

static struct verdict judge_blindly(struct pinner *n)
{
    struct verdict verdict = {0};
    each_possible_step (step, n)
        add_step(n, &verdict, step);
    return (struct verdict){verdict.place, NO_STEP};
}

static struct verdict judge_call(struct pinner *n, size_t index)
{
    struct callee callee = n->match.callees[index];
    struct verdict verdict = {0};
    vec_each (site, &n->match.sites[index])
        add_step(n, &verdict, *site);
    if (callee.kind == CALLEE_UNKNOWN || !callee_is_named(callee)) {
        struct callee helper = callee_is_named(callee) ? (struct callee){CALLEE_HELPER} : callee;
        each_possible_step (step, n)
            if (callee_fits(n->steps, helper, &n->steps->steps.items[step]))
                add_step(n, &verdict, step);
    }
    /* Other helpers are slow paths, and a virtual call may be only one of its site's ways. */
    bool is_each_time = callee.kind == CALLEE_ALLOCATE ||
                        (callee_is_named(callee) && callee.kind != CALLEE_UNKNOWN);
    if (verdict.count == 1 && (!is_each_time || n->steps->steps.items[verdict.step].may_be_inlined))
        verdict.step = NO_STEP;
    return verdict.place ? verdict : judge_blindly(n);
}

/* The call of the helper that throws for a failed check, if this block is nothing else. */
static struct callee check_of(const struct pinner *n, size_t block)
{
    const struct code_block *code = &n->p->blocks.items[block];
    struct callee callee = n->match.callees[code->first];
    return code->only_throws && callee_is_check(callee) ? callee : (struct callee){CALLEE_NONE};
}

/* All of a method's checks may share one such block, but each has its own branch. */
static struct verdict judge_branch(struct pinner *n, size_t index)
{
    struct verdict verdict = {0};
    graph_each (next, n->p->blocks.graph.after, n->p->blocks.of_insn[index]) {
        struct callee check = check_of(n, *next);
        if (check.kind == CALLEE_NONE)
            continue;
        each_possible_step (step, n)
            if (callee_fits(n->steps, check, &n->steps->steps.items[step]))
                add_step(n, &verdict, step);
    }
    return verdict.place && verdict.place->point ? verdict : (struct verdict){0};
}

static struct verdict judge_return(struct pinner *n)
{
    struct verdict verdict = {0};
    each_possible_step (step, n)
        if (n->steps->steps.items[step].action == IL_RETURN && !n->steps->steps.items[step].node)
            add_step(n, &verdict, step);
    return verdict;
}

static struct verdict judge_division(struct pinner *n)
{
    struct verdict verdict = {0};
    each_possible_step (index, n) {
        const struct il_step *step = &n->steps->steps.items[index];
        if (step->action == IL_DIVIDE || (step->may_expand && step->operand == RECORD_UNKNOWN))
            add_step(n, &verdict, index);
    }
    return verdict.place ? verdict : judge_blindly(n);
}

static bool has_this(const struct steps *steps, const struct step_node *node)
{
    const struct record_join *join = steps->work->program->join;
    return !join->callees[record_definition_of(join->record, node->recorded->method)].is_static;
}

/* The JIT leaves the null check of an inlined `callvirt` to the first use of a field of `this`,
 * which may be in a further method that is called on `this`. The fault is then the caller's, since
 * the callee never began. */
static const struct source_place *place_of_fault(struct pinner *n, size_t index)
{
    const struct steps *steps = n->steps;
    const struct il_step *step = &steps->steps.items[index];
    for (uint32_t i = step->may_use_this ? step->node : 0; i;) {
        const struct step_node *node = &steps->nodes.items[i];
        unsigned opcode =
            node->site == NO_STEP ? IL_OP_CALLVIRT : steps->steps.items[node->site].opcode;
        if (!has_this(steps, node) || opcode == IL_OP_NEWOBJ)
            break;
        if (opcode == IL_OP_CALLVIRT)
            return node->caller;
        i = node->recorded->parent;
    }
    return steps_place(n->steps, index);
}

/* Whether a step that has no field at this offset can make an access there all the same. */
static bool may_access(const struct il_step *step, uint32_t offset)
{
    switch (step->action) {
    case IL_FIELD: /* a struct within the object */
        return step->operand == RECORD_UNKNOWN ||
               (step->opcode == IL_OP_LDFLDA && (step->operand < offset || !offset));
    case IL_CALL: /* the null check, the table of virtual methods, or a delegate's fields */
        return (step->may_expand && !step->is_inlined) ||
               (step->opcode == IL_OP_CALLVIRT && !offset) ||
               (step->is_virtual && !step->may_be_inlined);
    case IL_ELEMENT:
        return offset >= FIRST_FIELD_OFFSET;
    case IL_CAST:
        return offset <= FIRST_FIELD_OFFSET;
    default:
        return step->action == IL_ACCESS || step->action == IL_HELPER;
    }
}

/* What cannot fault is pinned only to a field that is sure to be the one. */
static struct verdict judge_access(struct pinner *n, size_t index, uint32_t offset)
{
    bool only_stores = n->code->insns.items[index].calls_barrier;
    bool can_fault = n->can_fault[index], has_field = false;
    struct verdict verdict = {0};
    each_possible_step (i, n) {
        const struct il_step *step = &n->steps->steps.items[i];
        bool is_field = step->action == IL_FIELD && step->operand == offset;
        bool is_load = step->action == IL_FIELD
                           ? step->opcode == IL_OP_LDFLD
                           : step->opcode == IL_OP_CALLVIRT && !step->may_expand;
        if (step->is_dead || !(is_field || may_access(step, offset)) || (only_stores && is_load))
            continue;
        has_field |= is_field;
        add_place(n, &verdict, i,
                  can_fault && step->action == IL_FIELD ? place_of_fault(n, i)
                                                        : steps_place(n->steps, i));
    }
    if (!has_field)
        verdict.step = NO_STEP;
    if (can_fault)
        return verdict.place ? verdict : judge_blindly(n);
    return has_field && verdict.place->point ? verdict : (struct verdict){0};
}

/* A write barrier faults in its caller's stead, and is given the address of the field. */
static struct verdict judge_barrier(struct pinner *n, size_t index)
{
    enum { SETUP_LIMIT = 4 };
    unsigned address = barrier_register(n->code->arch);
    for (size_t i = index; i-- > 0 && index - i <= SETUP_LIMIT;) {
        const struct insn *insn = &n->code->insns.items[i];
        if (insn->flow == FLOW_NEXT && insn->operation == OP_ADD && insn->dest == address)
            return judge_access(n, index, (uint32_t)insn->value);
        if (insn->flow != FLOW_NEXT || (insn->writes & register_bit(address)))
            break;
    }
    return n->can_fault[index] ? judge_blindly(n) : (struct verdict){0};
}

static struct verdict judge(struct pinner *n, size_t index)
{
    const struct method_work *w = n->steps->work;
    const struct insn *insn = &n->code->insns.items[index];
    if (n->match.callees[index].kind != CALLEE_NONE)
        return judge_call(n, index);
    if (insn->flow == FLOW_RETURN && insn->vaddr < w->method->frames.items->end)
        return judge_return(n);
    if (insn->flow == FLOW_BRANCH)
        return judge_branch(n, index);
    if (insn->calls_barrier)
        return judge_barrier(n, index);
    if (insn->divides)
        return judge_division(n);
    if (insn->flow == FLOW_NEXT && insn_accesses_field(w->arch, insn))
        return judge_access(n, index, (uint32_t)insn->memory.displacement);
    return (struct verdict){0};
}

/* Whether an instruction before a call can only be setting up its arguments, or checking that its
 * object is there. */
static bool prepares_call(const struct pinner *n, size_t index, const struct insn *call)
{
    const struct insn *insn = &n->code->insns.items[index];
    const struct insn_place *known = &n->p->insns[index];
    enum arch arch = n->steps->work->arch;
    if (call->flow != FLOW_CALL && insn_undoes_frame(arch, insn))
        return true;
    if (call->flow == FLOW_RETURN || insn->flow != FLOW_NEXT || insn->divides ||
        (insn->memory.access & ACCESS_WRITE) || (insn->writes & ~convention_of(arch).clobbered))
        return false;
    return !known->is_pinned ||
           (known->step == NO_STEP && !insn->memory.displacement && !insn->writes);
}

static void pin_lead(struct pinner *n, size_t index, const struct code_block *block)
{
    struct insn_place *insns = n->p->insns;
    const struct insn *call = &n->code->insns.items[index];
    size_t first = index;
    while (first > block->first && !insns[first].is_marked && index - first < LEAD_LIMIT &&
           n->code->insns.items[first].vaddr > n->steps->work->layouts[0].prologue_end &&
           prepares_call(n, first - 1, call))
        first--;
    insns[index].lead = (uint32_t)(index - first);
    for (size_t i = first; i < index; i++)
        if (insns[index].place->point || insns[i].is_pinned)
            insns[i].place = insns[index].place;
}

static struct insn_place describe(const struct pinner *n, size_t index, struct verdict verdict)
{
    const struct insn *insn = &n->code->insns.items[index];
    const struct code_block *block = &n->p->blocks.items[n->p->blocks.of_insn[index]];
    struct insn_place out = {verdict.place, verdict.place ? verdict.step : NO_STEP};
    out.is_pinned = verdict.place != NULL;
    out.is_marked = marks_at(&n->p->marks, index);
    out.is_merged = out.is_pinned && n->match.callees[index].kind == CALLEE_METHOD &&
                    n->match.sites[index].count > 1;
    out.can_be_seen = out.is_pinned && (n->match.callees[index].kind != CALLEE_NONE ||
                                        n->can_fault[index] || insn->divides);
    out.has_effect =
        out.can_be_seen || insn->flow != FLOW_NEXT || (insn->memory.access & ACCESS_WRITE);
    out.leads_on = index + 1 < block->end || block->leads_on;
    return out;
}

static void pin_block(struct pinner *n, size_t index)
{
    const struct code_block *block = &n->p->blocks.items[index];
    bits_copy(n->ahead, n->match.ahead[index]);
    mark_cursor_enter(&n->cursor, index);
    for (size_t i = block->first; i < block->end; i++) {
        mark_cursor_pass(&n->cursor, i);
        const struct insn *insn = &n->code->insns.items[i];
        n->p->insns[i] = describe(n, i, judge(n, i));
        if (n->p->insns[i].is_pinned &&
            (n->match.callees[i].kind != CALLEE_NONE || insn->flow == FLOW_RETURN))
            pin_lead(n, i, block);
        call_match_pass(&n->match, n->steps, i, n->ahead);
    }
}

void placement_pin(struct placement *p)
{
    struct method_work *w = p->steps.work;
    struct pinner n = {p, &p->steps, &w->code, &w->scratch};
    call_match_run(&p->marks, &n.match);
    n.can_fault = faults_find(w, &p->blocks);
    n.cursor = mark_cursor_new(&p->marks);
    n.ahead = bits_new(&w->scratch, p->steps.steps.count);
    p->insns = arena_array(&w->scratch, struct insn_place, w->code.insns.count);
    for (size_t i = 0; i < p->blocks.count; i++)
        pin_block(&n, i);
}
