/* The three kinds of file behind a catalog. Each input stands in for some of the files of the
 * program in `tiny`, and the catalog is then asked about that program's names. */
#include "metadata/catalog.h"

#include <assert.h>

#include "base/text.h"
#include "base/vec.h"
#include "metadata/il.h"
#include "sourcelink/portable_pdb.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/surroundings.h"

static void use_type(const struct managed_type *type)
{
    for (; type; type = type->enclosing) {
        fuzz_use_text(type->name);
        fuzz_use_text(type->full_name);
        fuzz_use_text(type->space);
        fuzz_use_text(type->assembly);
    }
}

static void use_source(const struct method_source *source)
{
    if (!source)
        return;
    for (size_t i = 0; i < source->parameter_count; i++)
        fuzz_use_text(source->parameters[i]);
    for (size_t i = 0; i < source->point_count; i++)
        fuzz_use_text(source->points[i].document);
    for (size_t i = 0; i < source->local_count; i++)
        fuzz_use_text(source->locals[i].name);
    for (size_t i = 0; i < source->await_count; i++)
        fuzz_use_text(source->points[source->awaits[i].point].document);
    struct il_use use;
    for (struct cursor code = cursor_at(source->il, 0); il_next_use(&code, &use);)
        assert(use.il_offset < source->il.size);
    struct il_clauses clauses = source->clauses;
    for (struct il_clause clause; il_next_clause(&clauses, &clause);)
        assert(source->il.size);
}

static void use_members(struct catalog *catalog, const char *type)
{
    const struct class_members *members = catalog_members(catalog, type);
    for (size_t i = 1; members && i < members->count; i++)
        assert(strcmp(members->items[i - 1].name, members->items[i].name) < 0);
    struct thread_statics statics = catalog_thread_statics(catalog, type);
    vec_each (field, &statics) {
        fuzz_use_text(field->name);
        use_type(field->type);
    }
}

static void ask(struct catalog *catalog, const char *name)
{
    use_type(catalog_type(catalog, name));
    use_members(catalog, name);
    const struct managed_method *method = catalog_method(catalog, name);
    if (!method)
        return;
    assert(method->type_pos <= method->member_pos && method->member_pos <= method->signature_pos &&
           method->signature_pos <= method->mark_pos &&
           method->mark_pos <= strlen(method->full_name));
    fuzz_use_text(method->name);
    use_type(method->owner);
    use_source(catalog_source(catalog, method));
    struct shared_variables shared = catalog_shared_variables(catalog, method);
    vec_each (variable, &shared)
        assert(!memchr(variable->name.text, 0, variable->name.size));
}

/* `names` has one to a line. */
static void ask_all(const char *rsp, struct bytes names)
{
    struct catalog *catalog;
    struct error err;
    if (!catalog_open(rsp, &catalog, &err))
        return;
    struct arena arena = {0};
    char *rest = arena_strndup(&arena, (const char *)names.data, names.size);
    while (rest)
        ask(catalog, strsep(&rest, "\n"));
    catalog_pdb(catalog, "app");
    catalog_status(catalog, &err);
    arena_deinit(&arena);
    catalog_close(catalog);
}

static struct bytes usual_names(void)
{
    static struct mapping file;
    struct error err;
    if (!file.bytes.size && !mapping_open(&file, "tiny/names", &err))
        abort();
    return file.bytes;
}

/* The parts are the names to ask about, the program's assembly and its core library. No .mstat
 * vouches for them, as the first difference would end the asking. */
void fuzz_metadata(struct bytes input)
{
    struct bytes names = fuzz_part(&input);
    surroundings_replace("app.dll", fuzz_part(&input));
    if (input.size)
        surroundings_replace("System.Private.CoreLib.dll", fuzz_part(&input));
    ask_all("tiny/unlisted.ilc.rsp", names);
}

void fuzz_mstat(struct bytes input)
{
    surroundings_replace("app.mstat", input);
    ask_all("tiny/app.ilc.rsp", usual_names());
}

static void list_sources(struct bytes input)
{
    struct pdb pdb;
    struct sources sources = {0};
    struct arena arena = {0};
    struct error err;
    if (pdb_open_alone(&pdb, input, "app.pdb", &arena, &err))
        portable_pdb_sources(&pdb, &sources, &err);
    vec_each (source, &sources.files) {
        struct bytes text;
        fuzz_use_text(source->url);
        if (source->is_embedded && source_embedded_contents(source, &arena, &text, &err))
            fuzz_use(text);
    }
    sources_deinit(&sources);
    pdb_close(&pdb);
    arena_deinit(&arena);
}

void fuzz_pdb(struct bytes input)
{
    list_sources(input);
    surroundings_replace("app.pdb", input);
    ask_all("tiny/unlisted.ilc.rsp", usual_names());
}
