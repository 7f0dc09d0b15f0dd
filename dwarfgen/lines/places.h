/* places.h: where in the source an instruction is: a line of the method itself, and one of each
 * method that is inlined there. */
#pragma once

#include "dwarfgen/lines/join.h"

/* The innermost of those frames. A place never changes. */
struct source_place {
    const struct source_place *caller; /* NULL in the method's own code */
    const struct source_point *point;  /* NULL if the line is not known */
    uint32_t node, method;             /* the latter is an index in the record */
    uint32_t depth;                    /* how many callers it has */
};

/* What both have in common: the frames from the outermost on for as long as their methods agree,
 * each with its line if that agrees too. NULL stands for no place yet, and gives the other. */
const struct source_place *place_merge(const struct source_place *a, const struct source_place *b,
                                       struct arena *arena);

static inline const struct source_place *place_at_depth(const struct source_place *place,
                                                        uint32_t depth)
{
    while (place->depth > depth)
        place = place->caller;
    return place;
}

static inline bool points_share_line(const struct source_point *a, const struct source_point *b)
{
    return a == b || (a && b && a->line == b->line && a->file == b->file);
}

/* True if `inner` is in that statement, or in what is inlined there. */
static inline bool place_holds(const struct source_place *statement,
                               const struct source_place *inner)
{
    inner = place_at_depth(inner, statement->depth);
    return inner->node == statement->node && inner->point == statement->point;
}

/* True if a stack would show both alike. */
bool place_equals(const struct source_place *a, const struct source_place *b);
