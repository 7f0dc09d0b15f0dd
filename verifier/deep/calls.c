/* calls.c: a method's call sites name what its instructions call, and leave out no tail call. */
#include "base/text.h"
#include "verifier/deep/deep.h"
#include "verifier/naming.h"

static uint64_t target_of(const struct step *step)
{
    return step->vaddr + (uint64_t)step->instruction.target;
}

static bool is_direct_jump(const struct step *step)
{
    const struct instruction *instruction = &step->instruction;
    return instruction->has_target &&
           (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_BRANCH);
}

/* The linkage name of the function that starts at `vaddr`, or NULL. */
static const char *function_named_at(const struct audit *audit, uint64_t vaddr)
{
    const struct info_claim *function = audit_function_at(audit, vaddr);
    return function && function->extent.start == vaddr
               ? naming_source(&audit->info, info_entry(&audit->info, function->entry))->name
               : NULL;
}

static void check_site(struct audit *audit, const struct info_entry *site,
                       const struct listing *listing)
{
    size_t before = vec_count_up_to(listing, site->vaddr - 1);
    const struct step *step = before ? &listing->items[before - 1] : NULL;
    if (!step || step->vaddr + step->instruction.size != site->vaddr ||
        !(site->is_tail_call
              ? is_direct_jump(step)
              : step->instruction.flow == FLOW_CALL && step->instruction.has_target)) {
        flag_entry(audit, RULE_CALL_TARGET_MISMATCH, site, site->vaddr,
                   "the instruction that ends there is no direct %s",
                   site->is_tail_call ? "jump" : "call");
        return;
    }
    const char *named = naming_source(&audit->info, site)->name;
    const char *reached = function_named_at(audit, target_of(step));
    if (!named || !reached || !text_equal(named, reached))
        flag_entry(audit, RULE_CALL_TARGET_MISMATCH, site, site->vaddr,
                   "the instruction leads to %#" PRIx64 ", where its callee does not start",
                   target_of(step));
}

void check_calls(struct audit *audit, const struct info_entry *method, const struct frame *frame,
                 const struct listing *listing)
{
    struct intmap tail_calls = {0};
    child_each (site, &audit->info, method) {
        if (site->tag != DW_TAG_call_site || !site->has_vaddr || !site->origin)
            continue;
        check_site(audit, site, listing);
        if (site->is_tail_call)
            intmap_slot(&tail_calls, site->vaddr)->number = 1;
    }
    /* A debugger takes the ways that it is told of for all that there are. */
    for (size_t i = 0; tail_calls.count && i < listing->count; i++) {
        const struct step *step = &listing->items[i];
        const struct frame *reached = frames_find(&audit->frames, target_of(step));
        if (is_direct_jump(step) && !(reached && reached->method_start == frame->method_start) &&
            !intmap_get(&tail_calls, step->vaddr + step->instruction.size).number)
            flag_entry(audit, RULE_CALL_TARGET_MISMATCH, method, step->vaddr,
                       "it lists some of its tail calls, but not this one");
    }
    intmap_deinit(&tail_calls);
}
