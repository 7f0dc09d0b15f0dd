#include "metadata/origin.h"

#include <limits.h>
#include <unistd.h>

#include "base/text.h"

static bool holds(struct arena *arena, const char *folder, const char *name)
{
    return access(arena_printf(arena, "%s/%s", folder, name), F_OK) == 0;
}

/* NuGet marks each package that it unpacks. The SDK's own packs lie beside its host. */
static bool is_distributed(struct arena *arena, const char *folder)
{
    const char *name = path_file_name(folder);
    bool is_sdk_name =
        text_equal(name, "packs") || text_equal(name, "shared") || text_equal(name, "sdk");
    return holds(arena, folder, ".nupkg.metadata") ||
           (is_sdk_name && holds(arena, folder, "../host/fxr"));
}

static bool lies_in_distribution(struct arena *arena, char *folder)
{
    for (char *slash; (slash = strrchr(folder, '/'));) {
        *slash = 0;
        if (is_distributed(arena, folder))
            return true;
    }
    return false;
}

/* An assembly whose PDB was fetched is given to the compiler as a link to the package's file. */
static const char *behind_link(struct arena *arena, const char *path)
{
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof target);
    return size > 0 && *target == '/' ? arena_strndup(arena, target, (size_t)size) : path;
}

void origin_mark_own(struct assembly_set *set)
{
    struct arena arena = {0};
    struct strmap folders = {0}; /* to 1 for a distribution's, and 2 for any other */
    vec_each (item, &set->assemblies) {
        const char *path = behind_link(&arena, (*item)->path);
        union map_value *known = strmap_slot(&folders, path, (size_t)(path_file_name(path) - path));
        if (!known->number)
            known->number = lies_in_distribution(&arena, arena_strdup(&arena, path)) ? 1 : 2;
        (*item)->is_own = (*item)->is_input || known->number == 2;
    }
    strmap_deinit(&folders);
    arena_deinit(&arena);
}
