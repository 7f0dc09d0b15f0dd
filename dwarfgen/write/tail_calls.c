/* tail_calls.c: the call site entries from which a debugger shows a method that left by a jump.
 *
 * A debugger looks up the call that a frame made. If that went to another method than the next
 * frame's, it follows that method's tail calls, and shows the way if there is only one. So only
 * calls of methods with a tail call need an entry, and the tail calls that follow from those.
 *
 * lldb passes over a jump whose target it does not know, and may then take a false way for the only
 * one. A call therefore gets no entry unless every jump that can follow from it is known. */
#include <dwarf.h>

#include "dwarfgen/write/unit.h"

/* What is known of the tail calls that can follow from a call of some address. */
enum jumps { JUMPS_UNKNOWN, JUMPS_NONE, JUMPS_KNOWN };

static bool has_jump(const struct method *method)
{
    vec_each (call, &method->calls)
        if (call->is_jump)
            return true;
    return false;
}

/* Debuggers find a target by the symbol of its linkage name, which must be no other method's. */
static void find_named_methods(const struct model *model, struct intmap *out)
{
    struct strmap counts = {0};
    vec_each (method, &model->methods) {
        const struct managed_method *identity = (*method)->identity;
        if (identity)
            strmap_slot(&counts, identity->full_name, strlen(identity->full_name))->number++;
    }
    vec_each (method, &model->methods) {
        const struct managed_method *identity = (*method)->identity;
        if (identity && (*method)->is_declared && (*method)->has_all_calls &&
            strmap_get(&counts, identity->full_name, strlen(identity->full_name)).number == 1)
            intmap_slot(out, (*method)->code.start)->number =
                has_jump(*method) ? JUMPS_KNOWN : JUMPS_NONE;
    }
    strmap_deinit(&counts);
}

static enum jumps jumps_at(const struct unit_writer *u, uint64_t vaddr)
{
    return (enum jumps)intmap_get(&u->jumps, vaddr).number;
}

static bool has_unknown_jump(const struct unit_writer *u, const struct method *method)
{
    vec_each (call, &method->calls)
        if (call->is_jump && jumps_at(u, call->target) == JUMPS_UNKNOWN)
            return true;
    return false;
}

void units_follow_jumps(struct unit_writer *u)
{
    enum { MOST_ROUNDS = 64 }; /* and so the longest chain of tail calls */
    method_list jumpers = {0};
    find_named_methods(u->model, &u->jumps);
    vec_each (method, &u->model->methods)
        if (jumps_at(u, (*method)->code.start) == JUMPS_KNOWN)
            vec_push(&jumpers, *method);

    bool has_changed = true;
    for (unsigned round = 0; has_changed && round < MOST_ROUNDS; round++) {
        has_changed = false;
        vec_each (method, &jumpers) {
            if (jumps_at(u, (*method)->code.start) == JUMPS_KNOWN && has_unknown_jump(u, *method)) {
                intmap_slot(&u->jumps, (*method)->code.start)->number = JUMPS_UNKNOWN;
                has_changed = true;
            }
        }
    }
    if (has_changed)
        intmap_deinit(&u->jumps);
    vec_deinit(&jumpers);
}

static bool needs_entry(const struct unit_writer *u, const struct method *method,
                        const struct frame *frame, const struct call_site *call)
{
    return span_holds(frame_span(frame), call->vaddr) &&
           jumps_at(u, call->is_jump ? method->code.start : call->target) == JUMPS_KNOWN;
}

bool unit_has_call_sites(const struct unit_writer *u, const struct method *method,
                         const struct frame *frame)
{
    vec_each (call, &method->calls)
        if (needs_entry(u, method, frame, call))
            return true;
    return false;
}

static uint32_t callee_label(struct unit_writer *u, struct method *callee)
{
    union map_value *slot = intmap_slot(&u->callee_labels, (uintptr_t)callee);
    if (!slot->number) {
        slot->number = unit_new_label(u);
        vec_push(&u->callees, callee);
    }
    return (uint32_t)slot->number;
}

void unit_write_call_sites(struct unit_writer *u, const struct method *method,
                           const struct frame *frame)
{
    struct die_writer *w = &u->dies;
    vec_each (call, &method->calls) {
        if (!needs_entry(u, method, frame, call))
            continue;
        die_open(w, DW_TAG_call_site, NO_LABEL);
        die_address(w, DW_AT_call_return_pc,
                    call->vaddr + call->size); /* gdb wants it of a jump too */
        die_reference(w, DW_AT_call_origin,
                      callee_label(u, model_method_at(u->model, call->target)));
        if (call->is_jump)
            die_flag(w, DW_AT_call_tail_call);
        die_close(w);
    }
}

void unit_write_callees(struct unit_writer *u)
{
    vec_each (callee, &u->callees) {
        die_open(&u->dies, DW_TAG_subprogram,
                 (uint32_t)intmap_get(&u->callee_labels, (uintptr_t)*callee).number);
        unit_linkage_name(u, *callee);
        die_flag(&u->dies, DW_AT_declaration);
        die_close(&u->dies);
    }
    u->callees.count = 0;
    intmap_deinit(&u->callee_labels);
}
