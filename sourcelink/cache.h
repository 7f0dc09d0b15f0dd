/* cache.h: the user's folder of downloads, which any number of processes may share. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"

/* The absolute path of one part of the cache, which is made if need be, for this user alone. */
bool cache_folder(const char *part, struct arena *arena, const char **out, struct error *err);
/* Writes a file, whole or not at all, and the folders above it. */
bool cache_save(const char *path, struct bytes contents, struct error *err);

/* A relative path that cannot lead out of the folder that it is put under, and that is safe to
 * print. `path` may come from anywhere. */
const char *cache_safe_path(const char *path, struct arena *arena);
