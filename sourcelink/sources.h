/* sources.h: the source files of a program or an assembly, and how each can be had.
 *
 * Strings and embedded contents are borrowed, unless they were put in the list's arena. A zeroed
 * list is empty. */
#pragma once

#include "sourcelink/checksum.h"
#include "sourcelink/url_map.h"

/* The folder of every managed unit. Tools put it before a path that does not start with a slash,
 * such as "C:/work/a.cs" from a package that was built on Windows. */
#define MANAGED_HOME "/_"

enum { SOURCE_SIZE_LIMIT = 64 << 20 };

struct source {
    const char *path;     /* as debuggers give it */
    const char *url;      /* or NULL */
    const char *assembly; /* NULL for native code, and where it is not known */
    bool is_own;          /* of an assembly that was built with the program */
    struct checksum checksum;

    bool is_embedded, is_deflated;
    struct bytes embedded;
    uint32_t inflated_size;
};

struct sources {
    VEC(struct source) files;
    struct url_map map; /* that the URLs came from, if there was one */
    struct strmap by_path;
    struct arena arena;
};

/* Of the files whose paths are plainly the same, the first stays. Returns that one, which is valid
 * until the next is added. */
struct source *sources_add(struct sources *sources, struct source source);
void sources_deinit(struct sources *sources);

/* The source with this path, or NULL if no path is plainly the same. */
struct source *sources_find(const struct sources *sources, const char *path);
/* The same for a path that may have had MANAGED_HOME put before it. */
struct source *sources_find_compiled(const struct sources *sources, const char *path);
/* The file that a user means by a path in any letter case, or by the end of one. */
bool sources_select(struct sources *sources, const char *path, struct source *out,
                    struct error *err);

static inline bool source_is_available(const struct source *source)
{
    return source->url || source->is_embedded;
}

/* Whether two assemblies that name one path also mean one text. */
bool source_is_same(const struct source *a, const struct source *b);
/* Checked against the checksum. They may live in the arena. */
bool source_embedded_contents(const struct source *source, struct arena *arena, struct bytes *out,
                              struct error *err);

/* With slashes for backslashes, and without ".", ".." and empty segments. */
char *source_plain_path(const char *path, struct arena *arena);
