#include "cli/installation.h"

#include <stdlib.h>

#include "base/text.h"

const char *installation_path(struct arena *arena, const char *relative)
{
    char *self = realpath("/proc/self/exe", NULL);
    const char *path = path_beside(arena, self ? self : "", arena_printf(arena, "../%s", relative));
    free(self);
    return path;
}
