#include "dwarfgen/passes/callee.h"

#include <ctype.h>

#include "base/text.h"

struct callee callee_named(struct slice name, struct slice type)
{
    struct callee callee = {.name = slice_key(name, 0), .type = slice_key(type, 0)};
    callee.method = slice_key(name, callee.type);
    if (slice_starts_with(name, ".")) /* all constructors have one name */
        callee.name = 0;
    callee.is_virtual = slice_equals(name, "Invoke") ||
                        (type.size > 1 && type.text[0] == 'I' && isupper((uint8_t)type.text[1]));
    return callee;
}

static struct slice without_type_arguments(const char *spelled)
{
    struct slice name = slice_of(spelled);
    return slice_before(name, slice_find(name, '<'));
}

static bool is_runtime_helper(const struct managed_method *method)
{
    static const char *const prefixes[] = {
        "System.Runtime.TypeCast.", "System.Runtime.RuntimeExports.",
        "Internal.Runtime.",        "System.SpanHelpers.",
        "System.Buffer.",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_after(method->full_name, prefixes[i]))
            return true;
    return method->is_stub;
}

struct callee callee_of(const struct method_work *w, const struct insn *insn)
{
    if (insn->throws)
        return (struct callee){CALLEE_THROW};
    if (!insn->target)
        return (struct callee){.is_virtual = true};
    const struct method *target = model_method_at(w->program->model, insn->target);
    const struct managed_method *method =
        target && target->code.start == insn->target ? target->identity : NULL;
    if (!method || !method->owner)
        return (struct callee){.is_helper = true};
    struct slice type = without_type_arguments(method->owner->name);
    struct callee callee = callee_named(without_type_arguments(method->name), type);
    callee.is_helper = is_runtime_helper(method);
    callee.is_check = callee.is_helper && slice_equals(type, "ThrowHelpers");
    callee.is_virtual = false;
    callee.is_builder = w->source->is_async && strstr(method->owner->name, "MethodBuilder");
    return callee;
}

/* Write barriers are no frames, and a call into the method itself runs a finally block. */
bool insn_calls_out(const struct method_work *w, const struct insn *insn)
{
    bool is_inside = span_holds(w->method->code, insn->target);
    if (insn->flow == FLOW_JUMP)
        return !is_inside;
    return insn->flow == FLOW_CALL && !insn->calls_barrier &&
           insn->vaddr >= w->layouts[0].prologue_end &&
           (!is_inside || insn->target == w->method->code.start);
}

/* Inlined code mostly calls its own type, as List.Add does. */
enum likeness callee_likeness(const struct callee *in_code, const struct callee *in_il)
{
    if (!in_code->method)
        return in_code->is_virtual && in_il->is_virtual ? LIKE_IN_KIND : UNLIKE;
    if (in_code->method == in_il->method)
        return SAME_METHOD;
    if (in_code->name && in_code->name == in_il->name)
        return SAME_NAME;
    return in_code->type && in_code->type == in_il->type ? LIKE_IN_KIND : UNLIKE;
}
