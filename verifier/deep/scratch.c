/* scratch.c: no variable is said to survive a call in a register that the callee may overwrite. */
#include "verifier/deep/deep.h"
#include "verifier/parts.h"

struct calls {
    struct extent *items; /* the instructions, by address */
    size_t count, capacity;
};

/* The runtime's write barriers and its stack probe keep most registers. */
static bool keeps_registers(const struct audit *audit, const struct step *call)
{
    uint64_t target = call->vaddr + (uint64_t)call->instruction.target;
    const struct audit_symbol *callee = audit_symbol_before(audit, target);
    if (!call->instruction.has_target || !callee || callee->extent.start != target)
        return false;
    const char *name = callee->symbol->name;
    return strncmp(name, "Rhp", 3) == 0 &&
           (strstr(name, "AssignRef") || strstr(name, "StackProbe"));
}

static bool is_scratch(enum arch arch, const struct part *part)
{
    const struct register_set *set = registers_of(arch);
    if (part->kind != PART_REGISTER)
        return false;
    if (register_kind(arch, part->reg) == REGISTER_GENERAL)
        return !(set->callee_saved >> part->reg & 1);
    uint32_t index = part->reg - set->first_vector;
    return arch == ARCH_X64 || index < 8 || index > 15;
}

static void check_variable(struct audit *audit, const struct info_entry *variable,
                           const struct calls *calls)
{
    enum arch arch = audit->image->arch;
    run_each (place, &audit->info.places, variable->places) {
        size_t next = place->extent.start ? vec_count_up_to(calls, place->extent.start - 1) : 0;
        if (next >= calls->count || calls->items[next].end >= place->extent.end)
            continue;
        struct parts parts = parts_of(&audit->info, place);
        for (const struct part *part = parts.items; part < parts.items + parts.count; part++) {
            if (is_scratch(arch, part)) {
                flag_entry(audit, RULE_LOCATION_STALE, variable, calls->items[next].end,
                           "it is still said to be in %s after a call",
                           register_name(arch, part->reg).text);
                return;
            }
        }
    }
}

void check_scratch_registers(struct audit *audit, const struct info_entry *method,
                             const struct listing *listing)
{
    /* The compiler puts a trap after a call that does not return. */
    struct calls calls = {0};
    for (size_t i = 0; i + 1 < listing->count; i++) {
        const struct step *step = &listing->items[i], *next = step + 1;
        if (step->instruction.flow == FLOW_CALL && next->instruction.flow != FLOW_TRAP &&
            !keeps_registers(audit, step))
            vec_push(&calls, (struct extent){step->vaddr, next->vaddr});
    }
    const struct info_entry *end = info_entry(&audit->info, method->end);
    for (const struct info_entry *inner = method + 1; calls.count && inner < end; inner++)
        if (inner->tag != DW_TAG_subprogram)
            check_variable(audit, inner, &calls);
    vec_deinit(&calls);
}
