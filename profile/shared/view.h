/* view.h: the questions that a profile can answer. Each adds up some kinds of sample. */
#pragma once

#include "profile/shared/profile.h"

enum view { VIEW_CPU, VIEW_WALL, VIEW_ALLOCATION, VIEW_EXCEPTION, VIEW_CONTENTION, VIEW_COUNT };

/* A set of views has this bit for each. */
#define VIEW_BIT(view) (1U << (view))
#define TIME_VIEWS (VIEW_BIT(VIEW_CPU) | VIEW_BIT(VIEW_WALL))

extern const struct view_info {
    const char *name; /* as --profile takes it */
    const char *title;
    const char *unit; /* "nanoseconds", "bytes" or "count" */
    unsigned kinds;   /* a bit for each enum sample_kind */
} view_infos[VIEW_COUNT];

static inline bool view_includes(enum view view, const struct total *total)
{
    return view_infos[view].kinds >> total->key.kind & 1;
}

/* The set of views that have samples. */
unsigned profile_views(const struct profile *profile);
/* The view to show first, from a set that is not empty: wall-clock time, else the lowest. */
enum view view_first(unsigned views);

enum { VIEW_LIST_SIZE = sizeof "cpu,wall,alloc,exceptions,contention" };

/* Writes a set of views as --profile takes it, such as "cpu,alloc", and returns `out`. */
const char *view_list(unsigned views, char out[VIEW_LIST_SIZE]);

/* A value as a whole number that every format can hold. */
static inline uint64_t value_rounded(double value)
{
    return value > 0 ? (value < 0x1p63 ? (uint64_t)(value + 0.5) : INT64_MAX) : 0;
}
