/* stack_slots.c: ties locations on the stack to the canonical frame address.
 *
 * The JIT names a slot in one of three ways (dotnet/runtime, scopeinfo.cpp):
 *   - by the frame pointer, which is right except in the prologue and the epilogues;
 *   - without one, by the "ambient" stack pointer as the prologue leaves it. That is no real
 *     register, and the compiler numbers it like a vector register, or since .NET 11 calls it the
 * CFA;
 *   - an argument during the prologue, by the stack pointer. On x64 the offset counts from the
 *     return address. On arm64 it is eight less than the offset from the future frame pointer.
 * The writer goes back to the frame pointer inside funclets, which have a CFA of their own. */
#include "dwarfgen/passes/pass.h"

enum { X64_AMBIENT_SP = 18, ARM64_AMBIENT_SP = 65 };

static int32_t cfa_offset_of_base(const struct method_work *w, const struct variable *variable,
                                  const struct located_span *range, unsigned reg)
{
    const struct frame_layout *body = &w->layouts[0];
    bool in_prologue = variable->is_parameter && range->span.start == w->method->code.start;
    if (reg == frame_pointer_of(w->arch))
        return body->fp_offset;
    if (reg == BASE_AMBIENT_SP || reg == (w->arch == ARCH_X64 ? X64_AMBIENT_SP : ARM64_AMBIENT_SP))
        return body->sp_offset;
    if (w->arch == ARCH_X64)
        return reg != X64_RSP ? OFFSET_UNKNOWN : in_prologue ? -8 : body->sp_offset;
    if (reg == ARM64_SP)
        return body->sp_offset;
    return in_prologue && body->fp_offset != OFFSET_UNKNOWN ? body->fp_offset + 8 : OFFSET_UNKNOWN;
}

static bool is_stack_slot(enum arch arch, const struct place *place)
{
    return place->kind != PLACE_REGISTER &&
           (place->reg == frame_pointer_of(arch) || place->reg == stack_pointer_of(arch) ||
            !is_general_register(arch, place->reg));
}

/* False if the slot cannot be found. */
static bool anchor(const struct method_work *w, const struct variable *variable,
                   struct located_span *range, size_t *count)
{
    for (unsigned i = 0; i < range->location.count; i++) {
        struct place *place = &range->location.places[i];
        if (!is_stack_slot(w->arch, place))
            continue;
        int32_t base = cfa_offset_of_base(w, variable, range, place->reg);
        *count += place->reg != frame_pointer_of(w->arch);
        if (base != OFFSET_UNKNOWN) {
            place->reg = BASE_CFA;
            place->offset += base;
        } else if (place->reg != frame_pointer_of(w->arch)) {
            return false;
        }
    }
    return true;
}

size_t anchor_stack_slots(struct method_work *w)
{
    size_t count = 0;
    w->method->fp_offset = w->layouts[0].fp_offset;
    list_each (variable, w->method->variables) {
        size_t kept = 0;
        vec_each (range, &variable->ranges)
            if (anchor(w, variable, range, &count))
                variable->ranges.items[kept++] = *range;
        variable->ranges.count = kept;
    }
    return count;
}
