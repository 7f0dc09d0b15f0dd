#include "dwarfgen/lines/places.h"

const struct source_place *place_merge(const struct source_place *a, const struct source_place *b,
                                       struct arena *arena)
{
    if (!a || !b)
        return a ? a : b;
    a = place_at_depth(a, b->depth);
    b = place_at_depth(b, a->depth);
    if (a == b)
        return a;
    const struct source_place *caller = a->caller ? place_merge(a->caller, b->caller, arena) : NULL;
    if (caller && (caller->depth + 1 < a->depth || a->method != b->method))
        return caller;
    struct source_place merged = *a;
    merged.caller = caller;
    merged.point = points_share_line(a->point, b->point) ? a->point : NULL;
    bool is_new = merged.caller != a->caller || merged.point != a->point;
    return is_new ? arena_copy(arena, &merged, 1, sizeof merged) : a;
}

bool place_equals(const struct source_place *a, const struct source_place *b)
{
    for (; a != b; a = a->caller, b = b->caller)
        if (!a || !b || a->node != b->node || !points_share_line(a->point, b->point))
            return false;
    return true;
}
