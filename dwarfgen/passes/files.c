/* files.c: ties each file of the line table to its PDB's record of it.
 *
 * The compiler keeps one entry for a path. But deterministic builds start all paths with "/_/", so
 * two repositories can each have a "/_/src/Guard.cs". */
#include "base/text.h"
#include "dwarfgen/passes/pass.h"

struct file_work {
    struct program *program;
    struct strmap holders; /* plain paths, to the file that kept each */
    struct intmap files;   /* by their record */
    size_t moved_count;
};

static uint32_t add_file(struct model *model, const char *path, const struct source *source)
{
    vec_push(&model->files, path);
    vec_push(&model->sources, source);
    return (uint32_t)model->files.count - 1;
}

static uint32_t place_file(struct file_work *w, uint32_t file, const struct source *source)
{
    struct model *model = w->program->model;
    const char *plain = source_plain_path(model->files.items[file], &model->arena);
    union map_value *holder = strmap_slot(&w->holders, plain, strlen(plain));
    if (!holder->number)
        holder->number = (uint64_t)file + 1;
    file = (uint32_t)holder->number - 1;

    const struct source **kept = &model->sources.items[file];
    if (*kept && !source_is_same(*kept, source)) {
        w->moved_count++;
        return add_file(
            model, arena_printf(&model->arena, "/assembly/%s%s", source->assembly, plain), source);
    }
    if (!*kept || !source_is_available(*kept))
        *kept = source;
    return file;
}

static uint32_t file_for(struct file_work *w, const struct sources *assembly, uint32_t file)
{
    const struct source *source =
        sources_find_compiled(assembly, w->program->model->files.items[file]);
    if (!source)
        return file;
    union map_value *known = intmap_slot(&w->files, (uintptr_t)source);
    if (!known->number)
        known->number = (uint64_t)place_file(w, file, source) + 1;
    return (uint32_t)known->number - 1;
}

/* A method's rows are all from its own assembly: inlined code has the line of the call. */
static void place_rows(struct file_work *w, struct method *method, const char *assembly)
{
    const struct sources *sources = build_sources_of(w->program->build, assembly);
    uint32_t old_file = UINT32_MAX, new_file = 0;
    vec_each (row, &method->rows) {
        if (row->file != old_file)
            new_file = file_for(w, sources, old_file = row->file);
        row->file = new_file;
    }
}

/* Who keeps a contested path: the project, then its references, then the rest. */
enum rank { RANK_PROJECT, RANK_OWN, RANK_OTHER, RANK_COUNT };

static enum rank rank_of(const struct catalog *catalog, const char *assembly)
{
    if (!catalog_is_own(catalog, assembly))
        return RANK_OTHER;
    return text_equal(assembly, catalog_assembly(catalog, 0)) ? RANK_PROJECT : RANK_OWN;
}

struct claimant {
    struct method *method;
    const char *assembly;
};

size_t separate_shared_paths(struct program *p)
{
    struct model *model = p->model;
    struct file_work w = {p};
    while (model->sources.count < model->files.count)
        vec_push(&model->sources, NULL);

    VEC(struct claimant) ranks[RANK_COUNT] = {0};
    vec_each (item, &model->methods) {
        const struct managed_method *identity = (*item)->identity;
        if (!identity || !(*item)->rows.count)
            continue;
        enum rank rank = rank_of(p->catalog, identity->assembly);
        vec_push(&ranks[rank], (struct claimant){*item, identity->assembly});
    }
    for (enum rank rank = 0; rank < RANK_COUNT; rank++) {
        vec_each (claimant, &ranks[rank])
            place_rows(&w, claimant->method, claimant->assembly);
        vec_deinit(&ranks[rank]);
    }
    strmap_deinit(&w.holders);
    intmap_deinit(&w.files);
    return w.moved_count;
}
