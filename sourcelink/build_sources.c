#include "sourcelink/build_sources.h"

#include "base/text.h"
#include "metadata/assembly_set.h"
#include "sourcelink/embedding.h"
#include "sourcelink/portable_pdb.h"

const struct sources *build_sources_of(struct build_sources *build, const char *assembly)
{
    union map_value *slot = strmap_slot(&build->by_name, assembly, strlen(assembly));
    if (slot->pointer)
        return slot->pointer;
    struct sources *sources = slot->pointer = memory_zeroed(1, sizeof *sources);
    vec_push(&build->assemblies, sources);

    struct pdb *pdb = catalog_pdb(build->catalog, assembly);
    struct error err;
    if (pdb && !portable_pdb_sources(pdb, sources, &err) && !build->bad_map_count++)
        build->bad_map = err;
    if (pdb)
        embedding_withhold_unasked(sources, pdb, build->catalog, assembly);
    bool is_own = catalog_is_own(build->catalog, assembly);
    vec_each (file, &sources->files) {
        file->assembly = assembly;
        file->is_own = is_own;
    }
    return sources;
}

void build_sources_deinit(struct build_sources *build)
{
    vec_each (sources, &build->assemblies) {
        sources_deinit(*sources);
        free(*sources);
    }
    vec_deinit(&build->assemblies);
    strmap_deinit(&build->by_name);
}

/* The runtime repository's "src/" on the machine that compiled these files, or NULL. Both the core
 * library and the native runtime have files in the one folder that is looked for. */
static const char *runtime_root(const struct sources *sources, const char *extension,
                                struct arena *arena)
{
    vec_each (file, &sources->files) {
        const char *path = source_plain_path(file->path, arena);
        const char *found = strstr(path, "/src/coreclr/nativeaot/");
        if (found && text_ends_with(path, extension))
            return arena_printf(arena, "%.*s/src/", (int)(found - path), path);
    }
    return NULL;
}

void build_sources_link_runtime(struct build_sources *build, const struct sources *native,
                                struct sources *out)
{
    struct arena scratch = {0};
    const struct sources *core = build_sources_of(build, CORE_LIBRARY);
    const char *core_root = runtime_root(core, ".cs", &scratch);
    const char *native_root = runtime_root(native, ".cpp", &scratch);
    for (size_t i = 0; core_root && native_root && i < native->files.count; i++) {
        const struct source *file = &native->files.items[i];
        const char *path = source_plain_path(file->path, &out->arena);
        const char *rest = text_after(path, native_root);
        const char *twin = rest ? arena_printf(&scratch, "%s%s", core_root, rest) : NULL;
        const char *url = twin ? url_map_resolve(&core->map, twin, &out->arena, NULL) : NULL;
        if (url)
            sources_add(out, (struct source){path, url, .checksum = file->checksum});
    }
    arena_deinit(&scratch);
}
