#include "metadata/rsp.h"

#include <ctype.h>

#include "base/buffer.h"
#include "base/text.h"
#include "metadata/slice.h"

/* The next line, without the space around it and without the quotes around its value. */
static char *read_argument(struct cursor *c, struct arena *arena)
{
    size_t left = cursor_left(c);
    struct slice line = {(const char *)c->data + c->pos, left};
    line.size = slice_find(line, '\n');
    cursor_take(c, line.size + (line.size < left));

    while (line.size && isspace((unsigned char)line.text[0]))
        line = slice_from(line, 1);
    while (line.size && isspace((unsigned char)line.text[line.size - 1]))
        line.size--;
    size_t quote = slice_find(line, '"');
    if (quote + 1 < line.size && line.text[line.size - 1] == '"')
        return arena_printf(arena, "%.*s%.*s", (int)quote, line.text, (int)(line.size - quote - 2),
                            line.text + quote + 1);
    return arena_strndup(arena, line.text, line.size);
}

/* The value in "NAME:VALUE" or "NAME=VALUE", or NULL for another option. */
static const char *option_value(const char *argument, const char *name)
{
    const char *rest = text_after(argument, name);
    return rest && (*rest == ':' || *rest == '=') ? rest + 1 : NULL;
}

static void take_argument(struct rsp *rsp, const char *argument)
{
    const char *value;
    if ((value = option_value(argument, "-r")) || (value = option_value(argument, "--reference")))
        vec_push(&rsp->assemblies, (struct rsp_assembly){value, false});
    else if ((value = option_value(argument, "-o")) || (value = option_value(argument, "--out")))
        rsp->object_path = value;
    else if ((value = option_value(argument, "--mstat")))
        rsp->mstat_path = value;
    else if ((value = text_after(argument, "--methodbodyfolding"))) /* has a value since .NET 10 */
        rsp->folds_bodies = !text_ends_with(value, "none");
    else if (!strchr("-#", argument[0]) &&
             (text_ends_with(argument, ".dll") || text_ends_with(argument, ".exe")))
        vec_push(&rsp->assemblies, (struct rsp_assembly){argument, true});
}

/* Takes the first folder off a relative path. Empty when only the file's name is left. */
static struct slice take_folder(const char **path)
{
    while (**path == '/' || text_after(*path, "./"))
        ++*path;
    const char *slash = strchr(*path, '/');
    struct slice folder = {*path, slash ? (size_t)(slash - *path) : 0};
    *path += folder.size;
    return folder;
}

/* Paths are relative to the project, whose place is not written down. But the response file lies
 * beside the object file, so the way from that to `path` also leads there from the response file.
 */
static const char *locate(const char *path, const char *object, const char *rsp_path,
                          struct arena *arena)
{
    if (path[0] == '/')
        return path;
    if (object[0] == '/') /* nothing to go by: take the current folder for the project */
        return path;
    struct slice ours = take_folder(&object);
    for (const char *rest = path; ours.size; path = rest, ours = take_folder(&object)) {
        struct slice theirs = take_folder(&rest);
        if (theirs.size != ours.size || memcmp(theirs.text, ours.text, ours.size) != 0)
            break;
    }
    path += path[0] == '/';
    struct buffer way = {0};
    for (; ours.size; ours = take_folder(&object))
        buffer_text(&way, "../");
    buffer_text(&way, path);
    path = path_beside(arena, rsp_path, buffer_cstring(&way));
    buffer_deinit(&way);
    return path;
}

bool rsp_parse(struct rsp *rsp, struct bytes text, const char *path, struct arena *arena,
               struct error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    enum { LONGEST_OBJECT_PATH = 4096 };

    *rsp = (struct rsp){0};
    bool has_mark =
        slice_starts_with((struct slice){(const char *)text.data, text.size}, byte_order_mark);
    struct cursor c = cursor_at(text, has_mark ? strlen(byte_order_mark) : 0);
    while (cursor_left(&c))
        take_argument(rsp, read_argument(&c, arena));

    const char *object = rsp->object_path;
    if (!object || strlen(object) > LONGEST_OBJECT_PATH || !rsp->assemblies.count)
        return fail(err, ERR_MALFORMED,
                    "%s: names no assemblies or no output, so it is not the compiler's response "
                    "file; look for obj/**/native/*.ilc.rsp",
                    path);
    vec_each (assembly, &rsp->assemblies)
        assembly->path = locate(assembly->path, object, path, arena);
    if (rsp->mstat_path)
        rsp->mstat_path = locate(rsp->mstat_path, object, path, arena);
    rsp->object_path = locate(object, object, path, arena);
    return true;
}

void rsp_deinit(struct rsp *rsp)
{
    vec_deinit(&rsp->assemblies);
}
