/* tail_jumps.c: a method that has left by a jump has no variables.
 *
 * A debugger that shows a frame for it looks them up at the jump's last byte, and gdb then reads
 * the registers and the stack of the method that took its place. */
#include "dwarfgen/passes/pass.h"

static bool cut_ranges(struct method_work *w, struct variable *variable, const struct spans *holes)
{
    VEC(struct located_span) ranges = {0};
    struct spans parts = {0};
    bool is_cut = false;
    vec_each (range, &variable->ranges) {
        parts.count = 0;
        spans_subtract(&(struct spans){&range->span, 1}, holes, &parts);
        is_cut |= parts.count != 1 || parts.items->start != range->span.start ||
                  parts.items->end != range->span.end;
        vec_each (part, &parts)
            vec_push(&ranges, (struct located_span){*part, range->location});
    }
    if (is_cut)
        array_assign(&variable->ranges, w->arena, &ranges);
    vec_deinit(&ranges);
    vec_deinit(&parts);
    return is_cut;
}

size_t end_locations_at_tail_calls(struct method_work *w)
{
    struct spans holes = {0};
    vec_each (call, &w->method->calls) {
        uint64_t end = call->vaddr + call->size;
        if (call->is_jump && call->target)
            vec_push(&holes, (struct span){end - 1, end});
    }
    size_t count = 0;
    list_each (variable, holes.count ? w->method->variables : NULL)
        count += cut_ranges(w, variable, &holes);
    vec_deinit(&holes);
    return count;
}
