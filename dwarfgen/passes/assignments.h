/* assignments.h: on which lines a method's IL assigns each variable. */
#pragma once

#include "dwarfgen/passes/pass.h"

struct assignments {
    bool is_known; /* else there is no IL at hand, or the variable was not found in it */
    size_t store_count;
    bool is_addressed;     /* its address is taken, so it may change elsewhere too */
    struct line_set lines; /* of the stores; for a struct also where its address is taken */
};

/* Results live in the work's scratch arena. `position` counts a parameter from zero. */
struct assignments assignments_of(struct method_work *w, const struct variable *variable,
                                  size_t position);

/* Whether the variable has one value for all its life. */
static inline bool is_constant(const struct assignments *assignments,
                               const struct variable *variable)
{
    return assignments->is_known && !assignments->is_addressed &&
           assignments->store_count == (variable->is_parameter ? 0 : 1);
}

void line_set_sort(struct line_set *set);
bool line_set_has(struct line_set set, uint32_t line);
