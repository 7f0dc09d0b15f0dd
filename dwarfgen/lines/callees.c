#include "dwarfgen/lines/callees.h"

#include "base/text.h"

static const struct {
    const char *prefix;
    enum callee_kind kind;
} helpers[] = {
    {"Internal.Runtime.CompilerHelpers.ThrowHelpers.ThrowIndexOutOfRange", CALLEE_ELEMENT},
    {"Internal.Runtime.CompilerHelpers.ThrowHelpers.ThrowOverflow", CALLEE_ARITHMETIC},
    {"Internal.Runtime.CompilerHelpers.ThrowHelpers.ThrowDivideByZero", CALLEE_ARITHMETIC},
    {"System.Runtime.TypeCast.Stelem", CALLEE_ELEMENT},
    {"System.Runtime.TypeCast.Ldelema", CALLEE_ELEMENT},
    {"System.Runtime.TypeCast.CheckCast", CALLEE_CAST},
    {"System.Runtime.TypeCast.IsInstanceOf", CALLEE_CAST},
    {"System.Runtime.RuntimeExports.RhUnbox", CALLEE_CAST},
    {"System.Runtime.", CALLEE_HELPER},
    {"Internal.Runtime.", CALLEE_HELPER},
    {"System.SpanHelpers.", CALLEE_HELPER},
    {"System.Buffer.", CALLEE_HELPER},
};

/* CompilerServices has ordinary methods, such as those that build strings and tasks. */
static enum callee_kind helper_kind(const char *name)
{
    if (text_after(name, "System.Runtime.CompilerServices.") ||
        text_after(name, "System.Runtime.ExceptionServices."))
        return CALLEE_METHOD;
    for (size_t i = 0; i < COUNT_OF(helpers); i++)
        if (text_after(name, helpers[i].prefix))
            return helpers[i].kind;
    return CALLEE_METHOD;
}

static struct callee managed_callee(const struct steps *steps, const struct method *target)
{
    const struct record *record = steps->work->program->join->record;
    struct callee callee = {CALLEE_UNKNOWN, RECORD_UNKNOWN};
    if (target->frames.items->kind == FRAME_NATIVE)
        return (struct callee){CALLEE_HELPER, RECORD_UNKNOWN};
    if (target->recorded && target->identity->users != USERS_METHODS)
        callee =
            (struct callee){CALLEE_METHOD, record_definition_of(record, target->recorded->method)};
    enum callee_kind helper =
        target->identity ? helper_kind(target->identity->full_name) : CALLEE_METHOD;
    callee.kind = helper == CALLEE_METHOD ? callee.kind : helper;
    return callee;
}

/* Write barriers are no frames, and a call into the method itself runs a finally block. */
static bool calls_out(const struct method_work *w, const struct code_blocks *blocks, size_t index)
{
    const struct insn *insn = &w->code.insns.items[index];
    bool is_inside = span_holds(w->method->code, insn->target);
    if (insn->flow == FLOW_JUMP)
        return !is_inside;
    if (insn->flow == FLOW_JUMP_INDIRECT) /* else it is a switch */
        return !graph_neighbours(blocks->graph.after, blocks->of_insn[index]).count;
    return insn->flow == FLOW_CALL && !insn->calls_barrier &&
           insn->vaddr >= w->layouts[0].prologue_end &&
           (!is_inside || insn->target == w->method->code.start);
}

struct callee callee_of(const struct steps *steps, const struct code_blocks *blocks, size_t index)
{
    const struct method_work *w = steps->work;
    const struct insn *insn = &w->code.insns.items[index];
    if (insn->flow == FLOW_NEXT || !calls_out(w, blocks, index))
        return (struct callee){CALLEE_NONE, RECORD_UNKNOWN};
    if (insn->throws || insn->allocates)
        return (struct callee){insn->throws ? CALLEE_THROW : CALLEE_ALLOCATE, RECORD_UNKNOWN};
    if (!insn->target && code_fixed_callee(&w->code, index))
        return (struct callee){CALLEE_HELPER, RECORD_UNKNOWN};
    if (!insn->target || code_is_dispatch(&w->program->helpers, insn->target))
        return (struct callee){CALLEE_POINTER, RECORD_UNKNOWN};
    const struct method *target = model_method_at(w->program->model, insn->target);
    if (!target || target->code.start != insn->target)
        return (struct callee){CALLEE_HELPER, RECORD_UNKNOWN};
    return managed_callee(steps, target);
}

bool callee_fits(const struct steps *steps, struct callee callee, const struct il_step *step)
{
    if (step->is_dead)
        return false;
    bool is_call = step->action == IL_CALL && !step->is_inlined;
    bool expands = is_call && step->may_expand;
    bool is_named = is_call && step->operand == callee.definition;
    switch (callee.kind) {
    case CALLEE_METHOD:
        return is_call && steps_may_call(steps, step, callee.definition);
    case CALLEE_POINTER:
        return is_call && (step->is_virtual || step->operand == RECORD_UNKNOWN ||
                           !steps->work->program->join->callees[step->operand].has_il);
    case CALLEE_THROW:
        return step->action == IL_THROW || (is_call && step->operand == RECORD_UNKNOWN);
    case CALLEE_UNKNOWN:
        return is_call;
    case CALLEE_ALLOCATE:
        return step->action == IL_ALLOCATE || step->opcode == IL_OP_NEWOBJ || expands;
    case CALLEE_CAST:
        return step->action == IL_CAST || expands || is_named;
    case CALLEE_ELEMENT:
        return step->action == IL_ELEMENT || expands || is_named;
    case CALLEE_ARITHMETIC:
        return step->action == IL_CHECKED || step->action == IL_DIVIDE || expands || is_named;
    default: /* Even a call may first look its type arguments up, or run a static constructor. */
        return step->action >= IL_CALL && step->action <= IL_HELPER && step->action != IL_FIELD;
    }
}
