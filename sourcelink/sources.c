#include "sourcelink/sources.h"

#include <strings.h>

#include "base/text.h"
#include "metadata/inflate.h"

char *source_plain_path(const char *path, struct arena *arena)
{
    char *plain = arena_array(arena, char, strlen(path) + 2), *end = plain;
    bool is_absolute = *path == '/' || *path == '\\';
    for (size_t size; *path; path += size + (path[size] != 0)) {
        size = strcspn(path, "/\\");
        if (size == 2 && text_after(path, "..")) {
            while (end > plain && *--end != '/')
                continue;
        } else if (size > 1 || (size && *path != '.')) {
            *end++ = '/';
            end = mempcpy(end, path, size);
        }
    }
    *end = 0;
    return plain + (!is_absolute && *plain);
}

struct source *sources_add(struct sources *sources, struct source source)
{
    const char *plain = source_plain_path(source.path, &sources->arena);
    union map_value *slot = strmap_slot(&sources->by_path, plain, strlen(plain));
    if (!slot->number) {
        vec_push(&sources->files, source);
        slot->number = sources->files.count;
    }
    return &sources->files.items[slot->number - 1];
}

void sources_deinit(struct sources *sources)
{
    vec_deinit(&sources->files);
    url_map_deinit(&sources->map);
    strmap_deinit(&sources->by_path);
    arena_deinit(&sources->arena);
}

struct source *sources_find(const struct sources *sources, const char *path)
{
    uint64_t number = strmap_get(&sources->by_path, path, strlen(path)).number;
    if (!number) {
        struct arena scratch = {0};
        const char *plain = source_plain_path(path, &scratch);
        number = strmap_get(&sources->by_path, plain, strlen(plain)).number;
        arena_deinit(&scratch);
    }
    return number ? &sources->files.items[number - 1] : NULL;
}

struct source *sources_find_compiled(const struct sources *sources, const char *path)
{
    struct source *found = sources_find(sources, path);
    const char *relative = text_after(path, MANAGED_HOME "/");
    return found || !relative ? found : sources_find(sources, relative);
}

/* How well a plain path answers to what was asked for: 0 for not at all. */
static int likeness(const char *path, const char *wanted)
{
    size_t size = strlen(path), tail = strlen(wanted);
    if (!tail || tail > size || strcasecmp(path + size - tail, wanted) != 0)
        return 0;
    if (tail == size)
        return 3;
    if (*wanted == '/' || path[size - tail - 1] != '/')
        return 0;
    return text_ends_with(path, wanted) ? 2 : 1;
}

bool sources_select(struct sources *sources, const char *path, struct source *out,
                    struct error *err)
{
    const struct source *best = sources_find_compiled(sources, path), *rival = NULL;
    if (!best) {
        struct arena scratch = {0};
        const char *wanted = source_plain_path(path, &scratch);
        int most = 0;
        vec_each (file, &sources->files) {
            int score = likeness(source_plain_path(file->path, &scratch), wanted);
            if (score && score >= most) {
                rival = score == most ? file : NULL;
                best = rival ? best : file;
                most = score;
            }
        }
        arena_deinit(&scratch);
    }
    if (rival)
        return fail(err, ERR_MISMATCH, "could be %s or %s; give more of the path", best->path,
                    rival->path);
    if (best)
        *out = *best;
    else /* a PDB's map may cover more than the files that it lists */
        *out = (struct source){path, url_map_resolve(&sources->map, path, &sources->arena, NULL)};
    return best || out->url || fail(err, ERR_MISMATCH, "is not among the program's source files");
}

bool source_is_same(const struct source *a, const struct source *b)
{
    if (a->checksum.kind && a->checksum.kind == b->checksum.kind)
        return checksum_equal(&a->checksum, &b->checksum);
    return a->url && b->url ? text_equal(a->url, b->url)
                            : !source_is_available(a) && !source_is_available(b);
}

bool source_embedded_contents(const struct source *source, struct arena *arena, struct bytes *out,
                              struct error *err)
{
    *out = source->embedded;
    if (source->inflated_size > SOURCE_SIZE_LIMIT)
        return fail(err, ERR_UNSUPPORTED, "its embedded text is larger than the limit of 64 MiB");
    if (source->is_deflated &&
        !inflate_exactly(source->embedded, source->inflated_size, arena, out))
        return fail(err, ERR_MALFORMED, "its embedded text does not inflate");
    return checksum_matches(&source->checksum, *out) ||
           fail(err, ERR_MISMATCH, "its embedded text does not match its checksum");
}
