#include "profile/shared/view.h"

#include <stdio.h>

const struct view_info view_infos[VIEW_COUNT] = {
    [VIEW_CPU] = {"cpu", "CPU time", "nanoseconds", 1 << KIND_CPU | 1 << KIND_RUNNING},
    [VIEW_WALL] = {"wall", "Wall-clock time", "nanoseconds", 1 << KIND_RUNNING | 1 << KIND_WALL},
    [VIEW_ALLOCATION] = {"alloc", "Allocations", "bytes", 1 << KIND_ALLOCATION},
    [VIEW_EXCEPTION] = {"exceptions", "Exceptions", "count", 1 << KIND_EXCEPTION},
    [VIEW_CONTENTION] = {"contention", "Lock contention", "nanoseconds", 1 << KIND_CONTENTION},
};

unsigned profile_views(const struct profile *profile)
{
    unsigned views = 0;
    for (enum view view = 0; view < VIEW_COUNT; view++)
        for (enum sample_kind kind = 0; kind < KIND_COUNT; kind++)
            if (profile->kinds_seen[kind] && view_infos[view].kinds >> kind & 1)
                views |= VIEW_BIT(view);
    return views;
}

enum view view_first(unsigned views)
{
    return views & VIEW_BIT(VIEW_WALL) ? VIEW_WALL : (enum view)__builtin_ctz(views);
}

const char *view_list(unsigned views, char out[VIEW_LIST_SIZE])
{
    *out = 0;
    for (enum view view = 0; view < VIEW_COUNT; view++) {
        size_t used = strlen(out);
        if (views & VIEW_BIT(view))
            snprintf(out + used, VIEW_LIST_SIZE - used, "%s%s", used ? "," : "",
                     view_infos[view].name);
    }
    return out;
}
