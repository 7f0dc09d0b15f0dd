/* files.c: ties each file of the line table to its PDB's record of it.
 *
 * The compiler keeps one entry for a path. But deterministic builds start all paths with "/_/", so
 * two repositories can each have a "/_/src/Guard.cs". */
#include "base/text.h"
#include "dwarfgen/passes/pass.h"

#define NO_FILE UINT32_MAX

struct file_table {
    struct program *program;
    struct strmap holders;   /* plain paths, to the file that kept each */
    struct intmap files;     /* by their record */
    struct intmap documents; /* by the address of their path */
    size_t moved_count;
};

static uint32_t add_file(struct model *model, const char *path, const struct source *source)
{
    vec_push(&model->files, path);
    vec_push(&model->sources, source);
    return (uint32_t)model->files.count - 1;
}

/* `file` is the one that has this path, or NO_FILE. */
static uint32_t place_file(struct file_table *w, uint32_t file, const char *path,
                           const struct source *source)
{
    struct model *model = w->program->model;
    const char *plain = source_plain_path(path, &model->arena);
    union map_value *holder = strmap_slot(&w->holders, plain, strlen(plain));
    if (!holder->number)
        holder->number = (uint64_t)(file == NO_FILE ? add_file(model, path, NULL) : file) + 1;
    file = (uint32_t)holder->number - 1;
    if (!source)
        return file;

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

static uint32_t file_for(struct file_table *w, const struct sources *assembly, uint32_t file,
                         const char *path)
{
    const struct source *source = sources_find_compiled(assembly, path);
    if (!source)
        return file == NO_FILE ? place_file(w, file, path, NULL) : file;
    union map_value *known = intmap_slot(&w->files, (uintptr_t)source);
    if (!known->number)
        known->number = (uint64_t)place_file(w, file, path, source) + 1;
    return (uint32_t)known->number - 1;
}

/* A relative path counts from the folder that the compiler gives its unit. */
uint32_t file_of_document(struct program *p, const char *assembly, const char *document)
{
    union map_value *known = intmap_slot(&p->files->documents, (uintptr_t)document);
    if (!known->number) {
        const char *path = arena_printf(&p->model->arena, "%s%s",
                                        *document == '/' ? "" : MANAGED_HOME "/", document);
        known->number =
            (uint64_t)file_for(p->files, build_sources_of(p->build, assembly), NO_FILE, path) + 1;
    }
    return (uint32_t)known->number - 1;
}

void file_table_free(struct file_table *table)
{
    strmap_deinit(&table->holders);
    intmap_deinit(&table->files);
    intmap_deinit(&table->documents);
    free(table);
}

/* The compiler's rows for a method are all from its own assembly. */
static void place_rows(struct file_table *w, struct method *method, const char *assembly)
{
    const struct sources *sources = build_sources_of(w->program->build, assembly);
    uint32_t old_file = UINT32_MAX, new_file = 0;
    vec_each (row, &method->rows) {
        if (row->file != old_file)
            new_file = file_for(w, sources, row->file, w->program->model->files.items[row->file]);
        old_file = row->file;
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
    struct file_table *w = p->files = memory_zeroed(1, sizeof *w);
    w->program = p;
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
            place_rows(w, claimant->method, claimant->assembly);
        vec_deinit(&ranks[rank]);
    }
    return w->moved_count;
}
