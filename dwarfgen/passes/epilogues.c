#include "dwarfgen/passes/epilogues.h"

#include "dwarfgen/rows.h"

bool insn_undoes_frame(enum arch arch, const struct insn *insn)
{
    register_set sp = register_bit(stack_pointer_of(arch)),
                 clobbered = convention_of(arch).clobbered;
    bool restores =
        insn->memory.access == ACCESS_READ && (insn->reads & sp) && (insn->writes & ~clobbered);
    bool sizes = arch == ARCH_ARM64 &&
                 (insn->operation == OP_SET || insn->operation == OP_INSERT) &&
                 insn->dest == 17; /* the scratch register for a large frame's size */
    bool is_inert = !insn->reads && !insn->writes && !insn->memory.access;
    return insn->flow == FLOW_NEXT && ((insn->writes & sp) || restores || sizes || is_inert);
}

/* An epilogue may start by comparing the stack's guard word, and jumping over the call that aborts.
 * Returns the instruction after that, or `first` if there is no such check. */
static size_t skip_guard_check(const struct code *code, size_t first, size_t end)
{
    enum { LONGEST_CHECK = 7 };
    for (size_t i = first; i + 2 < end && i < first + LONGEST_CHECK; i++) {
        const struct insn *insn = &code->insns.items[i];
        if (insn->flow == FLOW_BRANCH && insn[1].flow == FLOW_CALL && insn->target == insn[2].vaddr)
            return i + 2;
        if (insn->flow != FLOW_NEXT || (insn->memory.access & ACCESS_WRITE))
            break;
    }
    return first;
}

static bool leaves_method(const struct method *method, const struct insn *insn)
{
    return insn->flow == FLOW_RETURN ||
           (insn->flow == FLOW_JUMP && !span_holds(method->code, insn->target));
}

const struct insn *row_epilogue_exit(const struct method_work *w, const struct line_row *row)
{
    struct span span = row_span(w->method, row);
    size_t end = code_index(&w->code, span.end);
    for (size_t i = skip_guard_check(&w->code, code_index(&w->code, span.start), end); i < end;
         i++) {
        const struct insn *insn = &w->code.insns.items[i];
        if (leaves_method(w->method, insn) || insn->flow == FLOW_JUMP_INDIRECT)
            return insn;
        if (!insn_undoes_frame(w->arch, insn))
            break;
    }
    return NULL;
}

bool row_starts_statement(const struct method_work *w, const struct line_row *row)
{
    bool is_prologue =
        row->vaddr == w->method->code.start && w->layouts[0].prologue_end > row->vaddr;
    return row->line && !row->is_inferred && !is_prologue && !row_epilogue_exit(w, row);
}
