/* arguments.c: at a managed method's entry, each argument is where the caller put it. */
#include "base/text.h"
#include "clr/mangling.h"
#include "verifier/deep/convention.h"
#include "verifier/deep/deep.h"
#include "verifier/naming.h"
#include "verifier/parts.h"

struct method {
    struct audit *audit;
    const struct info_entry *entry, *declaration;
    uint64_t vaddr;
};

struct verdict {
    size_t wrong_count;
    const struct info_entry *first_wrong;
    struct assignment expected; /* for that one */
};

/* Where a part in memory is, from the frame's address. At entry only the stack pointer and the
 * frame's address itself lead anywhere. */
static bool stack_offset(const struct method *m, struct part part, int64_t *out)
{
    const struct debug_info *info = &m->audit->info;
    const struct register_set *set = registers_of(m->audit->image->arch);
    *out = part.offset;
    if (part.kind == PART_FRAME) {
        const struct info_place *base = place_at(info, m->entry, m->vaddr);
        if (!base || base->operations.count != 1)
            return false;
        const struct info_operation *operation = &info->operations.items[base->operations.first];
        if (operation->code == DW_OP_call_frame_cfa)
            return true;
        part.reg = operation->reg;
        *out = (int64_t)((uint64_t)*out + (uint64_t)operation->operand);
    }
    *out = (int64_t)((uint64_t)*out + (uint64_t)set->entry_stack_off);
    return part.reg == set->stack_pointer;
}

static bool part_agrees(const struct method *m, const struct part *part,
                        const struct assignment *expected)
{
    if (part->kind == PART_ABSENT || part->kind == PART_COMPUTED)
        return true;
    if (!expected->register_count) {
        int64_t offset;
        return part->kind != PART_REGISTER && part->is_indirect == expected->by_reference &&
               stack_offset(m, *part, &offset) &&
               (uint64_t)offset == (uint64_t)expected->stack_off + part->start;
    }
    if (expected->by_reference)
        return part->kind == PART_MEMORY && part->reg == expected->registers[0] &&
               (uint64_t)part->offset == part->start && !part->is_indirect;
    uint64_t index = part->start / expected->bytes_per_register;
    return part->kind == PART_REGISTER && index < expected->register_count &&
           part->reg == expected->registers[index] && (part->size || expected->register_count == 1);
}

static bool argument_agrees(const struct method *m, const struct info_entry *parameter,
                            const struct assignment *expected)
{
    const struct info_place *place = place_at(&m->audit->info, parameter, m->vaddr);
    struct parts parts = place ? parts_of(&m->audit->info, place) : (struct parts){0};
    for (size_t i = 0; i < parts.count; i++)
        if (!part_agrees(m, &parts.items[i], expected))
            return false;
    return true;
}

/* In a lambda or a state machine, `aotsym fix` keeps the name `this` for the user's own object, and
 * gives the true receiver a reserved name. */
static bool is_receiver(const struct info_entry *parameter)
{
    return parameter->is_artificial || (parameter->name && text_after(parameter->name, "__"));
}

static struct verdict judge(const struct method *m, unsigned hidden_count)
{
    const struct debug_info *info = &m->audit->info;
    struct deep_convention convention = {.arch = m->audit->image->arch};
    struct verdict verdict = {0};
    bool is_first = true, is_past_hidden = false;
    child_each (parameter, info, m->entry) {
        /* A later `this` is a field of the receiver, which nobody passes. */
        if (parameter->tag != DW_TAG_formal_parameter || (!is_first && parameter->is_artificial))
            continue;
        bool is_this = is_first && is_receiver(parameter);
        is_first = false;
        if (!is_this && !is_past_hidden) {
            if (!convention_return(&convention, info, type_of(info, m->entry)))
                break;
            for (unsigned i = 0; i < hidden_count; i++)
                convention_skip(&convention);
            is_past_hidden = true;
        }
        struct assignment expected;
        if (!convention_assign(&convention, info, type_of(info, parameter), &expected))
            break;
        if (!argument_agrees(m, parameter, &expected) && !verdict.wrong_count++) {
            verdict.first_wrong = parameter;
            verdict.expected = expected;
        }
    }
    return verdict;
}

/* How many arguments come before the declared ones, besides `this` and the result's address. */
struct hidden {
    unsigned least, most;
};

/* Shared generic code may take its context, and no entry says whether it does. The async variant of
 * a method takes a continuation. So do those methods of AsyncHelpers that suspend their caller,
 * which their symbols do not tell. */
static struct hidden hidden_arguments(const struct method *m)
{
    const char *name = naming_source(&m->audit->info, m->entry)->name;
    bool is_variant = false, is_helper = false;
    const struct audit_symbol *symbol = audit_symbol_before(m->audit, m->vaddr);
    for (size_t left = symbol ? (size_t)(symbol - m->audit->code_symbols.items) + 1 : 0;
         left-- > 0 && m->audit->code_symbols.items[left].extent.start == m->vaddr;) {
        const char *mangled = m->audit->code_symbols.items[left].symbol->name;
        is_variant |=
            strstr(mangled, CLR_MANGLED_ASYNC_VARIANT) && !text_after(mangled, CLR_MANGLED_RESUME);
        is_helper |= text_after(mangled, CLR_MANGLED_CORELIB
                                "System_Runtime_CompilerServices_AsyncHelpers__") != NULL;
    }
    return (struct hidden){is_variant, (is_variant || is_helper) + (name && strchr(name, '<'))};
}

static void check_method(const struct method *m)
{
    const struct debug_info *info = &m->audit->info;
    if (info_count_children(info, m->entry, DW_TAG_formal_parameter) <
        info_count_children(info, m->declaration, DW_TAG_formal_parameter))
        return; /* which ones are missing cannot be told */

    struct hidden hidden = hidden_arguments(m);
    struct verdict verdict = judge(m, hidden.least);
    for (unsigned count = hidden.least + 1; verdict.wrong_count && count <= hidden.most; count++) {
        struct verdict other = judge(m, count);
        verdict = other.wrong_count < verdict.wrong_count ? other : verdict;
    }
    if (!verdict.wrong_count)
        return;
    const struct assignment *expected = &verdict.expected;
    const char *what = expected->by_reference ? "its address" : "it";
    if (expected->register_count)
        flag_entry(m->audit, RULE_ARGUMENT_MISPLACED, verdict.first_wrong, m->vaddr,
                   "%s arrives in %s%s, not where its location says", what,
                   register_name(m->audit->image->arch, expected->registers[0]).text,
                   expected->register_count > 1 ? " and on" : "");
    else
        flag_entry(m->audit, RULE_ARGUMENT_MISPLACED, verdict.first_wrong, m->vaddr,
                   "%s arrives at offset %" PRId64 " of the stack, not where its location says",
                   what, expected->stack_off);
}

void check_arguments(struct audit *audit)
{
    vec_each (frame, &audit->frames) {
        const struct info_claim *function = audit_function_at(audit, frame->start);
        if (frame->kind != FRAME_BODY || !function || function->extent.start != frame->start)
            continue;
        const struct info_entry *entry = info_entry(&audit->info, function->entry);
        check_method(
            &(struct method){audit, entry, info_entry(&audit->info, entry->origin), frame->start});
    }
}
