/* call_targets.c: what each method calls or jumps to, from which a stack's tail calls are found. */
#include "base/search.h"
#include "base/text.h"
#include "dwarfgen/passes/pass.h"

/* An indirect jump is a `switch` if it leads to instructions of its own method. */
static bool is_switch(const struct code *code, size_t index)
{
    const struct edge *edges = code->edges.items;
    for (size_t i = first_index(e, code->edges.count, edges[e].from >= index);
         i < code->edges.count && edges[i].from == index; i++)
        if (!edges[i].is_exceptional)
            return true;
    return false;
}

static bool leaves_method(const struct method_work *w, size_t index)
{
    const struct insn *insn = &w->code.insns.items[index];
    struct span code = w->method->code;
    switch (insn->flow) {
    case FLOW_CALL:
        return !span_holds(code, insn->target) || insn->target == code.start;
    case FLOW_BRANCH:
    case FLOW_JUMP:
        return !span_holds(code, insn->target);
    case FLOW_JUMP_INDIRECT:
        return !is_switch(&w->code, index);
    default:
        return false;
    }
}

/* Every runtime-async method calls the helper that makes a thread's statics. Listed as a pointer,
 * that call could lead anywhere. */
static uint64_t target_of(const struct method_work *w, size_t index)
{
    const struct insn *insn = &w->code.insns.items[index];
    uint64_t vaddr = insn->target ? 0 : code_fixed_callee(&w->code, index);
    const struct method *callee = vaddr ? model_method_at(w->program->model, vaddr) : NULL;
    bool is_helper = callee && callee->identity &&
                     text_equal(callee->identity->name, "GetInlinedThreadStaticBaseSlow");
    return is_helper ? vaddr : insn->target;
}

void list_calls(struct method_work *w)
{
    VEC(struct call_site) calls = {0};
    vec_each (insn, &w->code.insns) {
        size_t index = (size_t)(insn - w->code.insns.items);
        if (leaves_method(w, index))
            vec_push(&calls, (struct call_site){insn->vaddr, target_of(w, index), insn->size,
                                                insn->flow != FLOW_CALL});
    }
    array_assign(&w->method->calls, w->arena, &calls);
    w->method->has_all_calls = w->code.insns.count > 0;
    vec_deinit(&calls);
}
