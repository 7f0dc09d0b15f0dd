#include "sourcelink/cache.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/staged.h"
#include "sourcelink/sources.h"

static bool make_way(const char *path, mode_t mode, struct error *err)
{
    struct arena scratch = {0};
    char *partial = arena_strdup(&scratch, path);
    bool ok = true;
    for (char *slash = partial; ok && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        ok = mkdir(partial, mode) == 0 || errno == EEXIST ||
             fail(err, ERR_IO, "%s: cannot be made: %s", partial, strerror(errno));
    }
    arena_deinit(&scratch);
    return ok;
}

bool cache_make_way(const char *path, struct error *err)
{
    return make_way(path, 0777, err);
}

bool cache_folder(const char *part, struct arena *arena, const char **out, struct error *err)
{
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (caches && *caches == '/')
        *out = arena_printf(arena, "%s/aotsym/%s", caches, part);
    else if (home && *home == '/')
        *out = arena_printf(arena, "%s/.cache/aotsym/%s", home, part);
    else
        return fail(err, ERR_IO, "there is no folder for the cache; set XDG_CACHE_HOME or HOME");
    return make_way(arena_printf(arena, "%s/", *out), 0700, err);
}

bool cache_save(const char *path, struct bytes contents, struct error *err)
{
    return cache_make_way(path, err) && staged_save(path, 0644, contents, err);
}

const char *cache_safe_path(const char *path, struct arena *arena)
{
    char *plain = source_plain_path(path, arena);
    for (char *c = plain; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '_';
    return *plain ? plain + (*plain == '/') : "_";
}
