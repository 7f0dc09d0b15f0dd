#include "inspect/heap/snapshot.h"

#include <jansson.h>

#include "base/file.h"
#include "base/json_text.h"
#include "base/staged.h"
#include "base/text.h"

#define FORMAT "aotsym-heap"
enum { VERSION = 1 };

static json_t *encode_row(const struct census_row *row, bool knows_live)
{
    json_t *type = json_pack("{s:o, s:I, s:I}", "name", json_text(row->name), "objects",
                             (json_int_t)row->all.count, "bytes", (json_int_t)row->all.size);
    if (knows_live)
        json_object_set_new(type, "alive",
                            json_pack("{s:I, s:I, s:I}", "objects", (json_int_t)row->live.count,
                                      "bytes", (json_int_t)row->live.size, "retained",
                                      (json_int_t)row->retained));
    return type;
}

static int compare_names(const void *left, const void *right)
{
    const struct census_row *a = left, *b = right;
    return strcmp(a->name, b->name);
}

bool snapshot_save(const struct census *census, const char *program, bool is_complete,
                   const char *path, struct error *err)
{
    VEC(struct census_row) rows = {0};
    vec_each (row, &census->rows)
        if (row->all.count)
            vec_push(&rows, *row);
    vec_sort(&rows, compare_names);
    json_t *types = json_array();
    vec_each (row, &rows)
        json_array_append_new(types, encode_row(row, census->knows_live));
    vec_deinit(&rows);

    json_t *root =
        json_pack("{s:s, s:i, s:o, s:b, s:o}", "format", FORMAT, "version", VERSION, "program",
                  json_text(program), "complete", is_complete, "types", types);
    char *json = json_dumps(root, JSON_INDENT(1));
    if (!json)
        memory_exhausted();
    size_t length = strlen(json);
    json[length] = '\n';
    struct staged_file file;
    bool ok = staged_open_output(&file, path, NULL, err) &&
              staged_write(&file, (struct bytes){(uint8_t *)json, length + 1}, err) &&
              staged_commit(&file, err);
    staged_close(&file);
    free(json);
    json_decref(root);
    return ok;
}

static bool decode_row(struct snapshot *snapshot, json_t *type)
{
    const char *name;
    json_int_t n[5] = {0};
    json_t *alive = json_object_get(type, "alive");
    if (json_unpack(type, "{s:s, s:I, s:I}", "name", &name, "objects", &n[0], "bytes", &n[1]) ||
        (alive && json_unpack(alive, "{s:I, s:I, s:I}", "objects", &n[2], "bytes", &n[3],
                              "retained", &n[4])) ||
        (n[0] | n[1] | n[2] | n[3] | n[4]) < 0)
        return false;
    snapshot->knows_live &= alive != NULL;
    vec_push(&snapshot->rows, (struct census_row){arena_strdup(&snapshot->arena, name),
                                                  {(uint64_t)n[0], (uint64_t)n[1]},
                                                  {(uint64_t)n[2], (uint64_t)n[3]},
                                                  (uint64_t)n[4]});
    return true;
}

static bool decode(struct snapshot *snapshot, json_t *root, struct error *err)
{
    const char *format, *program;
    int version, is_complete;
    json_t *types;
    if (json_unpack(root, "{s:s, s:i}", "format", &format, "version", &version) ||
        !text_equal(format, FORMAT))
        return fail(err, ERR_MALFORMED, "is JSON, but not what --save writes");
    if (version != VERSION)
        return fail(err, ERR_UNSUPPORTED, "is of version %d, and this aotsym reads version %d",
                    version, VERSION);
    if (json_unpack(root, "{s:s, s:b, s:o}", "program", &program, "complete", &is_complete, "types",
                    &types) ||
        !json_is_array(types))
        return fail(err, ERR_MALFORMED, "lacks \"program\", \"complete\" or \"types\"");
    snapshot->program = arena_strdup(&snapshot->arena, program);
    snapshot->is_complete = is_complete;
    snapshot->knows_live = true;
    for (size_t i = 0; i < json_array_size(types); i++)
        if (!decode_row(snapshot, json_array_get(types, i)))
            return fail(err, ERR_MALFORMED, "type %zu lacks its name or a figure", i + 1);
    return true;
}

static bool parse(struct snapshot *snapshot, struct bytes file, struct error *err)
{
    if (file.size > SNAPSHOT_SIZE_LIMIT)
        return fail(err, ERR_UNSUPPORTED, "is larger than %d MiB, so not what --save writes",
                    SNAPSHOT_SIZE_LIMIT >> 20);
    if (file.size >= 2 && (!memcmp(file.data, "\xff\xfe", 2) || !memcmp(file.data, "\xfe\xff", 2)))
        return fail(err, ERR_UNSUPPORTED, "is in UTF-16; save it as UTF-8");
    size_t mark = file.size >= 3 && !memcmp(file.data, "\xef\xbb\xbf", 3) ? 3 : 0;
    json_error_t problem;
    json_t *root =
        json_loadb(file.size ? (const char *)file.data + mark : "", file.size - mark, 0, &problem);
    bool ok = root ? decode(snapshot, root, err)
                   : fail(err, ERR_MALFORMED, "is not what --save writes: line %d: %s",
                          problem.line, problem.text);
    json_decref(root);
    return ok;
}

bool snapshot_load(struct snapshot *snapshot, const char *path, struct error *err)
{
    struct buffer file = {0};
    *snapshot = (struct snapshot){0};
    bool ok =
        file_read(strcmp(path, "-") == 0 ? "/dev/stdin" : path, SNAPSHOT_SIZE_LIMIT, &file, err) &&
        (parse(snapshot, buffer_bytes(&file), err) || fail_in(err, path));
    buffer_deinit(&file);
    return ok;
}

void snapshot_deinit(struct snapshot *snapshot)
{
    vec_deinit(&snapshot->rows);
    arena_deinit(&snapshot->arena);
}
