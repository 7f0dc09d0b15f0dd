#include "sourcelink/cache.h"

#include <ctype.h>

#include "base/file.h"
#include "base/staged.h"
#include "sourcelink/sources.h"

bool cache_folder(const char *part, struct arena *arena, const char **out, struct error *err)
{
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (caches && *caches == '/')
        *out = arena_printf(arena, "%s/aotsym/%s", caches, part);
    else if (home && *home == '/')
        *out = arena_printf(arena, "%s/.cache/aotsym/%s", home, part);
    else
        return fail(err, ERR_IO, "there is no folder for the cache; set XDG_CACHE_HOME or HOME");
    return file_make_folders(arena_printf(arena, "%s/", *out), 0700, err);
}

bool cache_save(const char *path, struct bytes contents, struct error *err)
{
    return file_make_folders(path, 0777, err) && staged_save(path, 0644, contents, err);
}

const char *cache_safe_path(const char *path, struct arena *arena)
{
    char *plain = source_plain_path(path, arena);
    for (char *c = plain; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '_';
    return *plain ? plain + (*plain == '/') : "_";
}
