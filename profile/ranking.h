/* ranking.h: the largest parts of a named profile, by method, type or stack. */
#pragma once

#include "base/vec.h"
#include "profile/shared/naming.h"
#include "profile/shared/view.h"

enum rank_by {
    RANK_BY_SELF,  /* methods, by the samples in which they are the newest frame */
    RANK_BY_TOTAL, /* methods, by the samples in which they appear */
    RANK_BY_TYPE,  /* for the views that have types */
    RANK_BY_STACK, /* stacks, told apart by method and line */
};

struct ranked {
    /* For a method, its busiest line; for a type, that. NULL for a stack. */
    const struct profile_location *location;
    uint32_t stack;
    struct profile_amount self, total;
};

struct ranking {
    VEC(struct ranked) rows; /* the largest first */
    size_t count;            /* before `limit` was applied */
    struct profile_amount all;
};

void ranking_init(struct ranking *ranking, const struct profile *profile, enum view view,
                  enum rank_by by, size_t limit);
void ranking_deinit(struct ranking *ranking);
