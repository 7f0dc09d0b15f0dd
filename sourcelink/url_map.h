/* url_map.h: a Source Link map, from paths and path prefixes to URLs.
 *
 * The format is in dotnet/designs, accepted/2020/diagnostics/source-link.md. Paths match in any
 * letter case and with either kind of slash. An exact key wins, and then the longest prefix. A map
 * never holds credentials: they are dropped as it is read. A zeroed one is empty. */
#pragma once

#include <jansson.h>
#include <locale.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "base/vec.h"

enum { URL_MAP_SIZE_LIMIT = 64 << 20, LINK_KEY_LIMIT = 4096 };

struct url_map_link {
    const char *key, *url; /* both with one '*', or both without */
};

struct url_map {
    VEC(struct url_map_link) links;
    bool was_tidied;      /* the text was not standard as it stood */
    bool had_credentials; /* counts as tidying too */

    struct strmap exact, folded; /* keys as they are and as they are compared, to their URL */
    locale_t letters;
    struct arena arena;
};

/* What to make of a key that stands twice in one text. */
enum link_repeats { REPEATS_ALLOWED, REPEATS_REFUSED };

/* Each adds entries, and those that the map has already win. Errors name the entry or the line, but
 * not the file. */
bool url_map_parse(struct url_map *map, struct bytes text, enum link_repeats repeats,
                   struct error *err);
bool url_map_take(struct url_map *map, json_t *root, struct error *err);
/* The key has no '*'. */
void url_map_add_exact(struct url_map *map, const char *key, const char *url);
void url_map_deinit(struct url_map *map);

/* The URL of a file, in the arena or the map; or NULL. `matched` may be NULL, and otherwise gets
 * the length of what matched. */
const char *url_map_resolve(const struct url_map *map, const char *path, struct arena *arena,
                            size_t *matched);

/* Appends standard JSON, with Jansson's `flags`. */
void url_map_write(const struct url_map *map, size_t flags, struct buffer *out);
/* False for a text with so many values that Jansson, which takes some 250 bytes for an empty
 * object, would need gigabytes. */
bool link_json_fits(struct bytes text, struct error *err);
/* Appends `root`, and releases it. */
void link_json_write(json_t *root, size_t flags, struct buffer *out);
