#include "sourcelink/embedding.h"

#include "base/text.h"
#include "metadata/pdb.h"

/* A document of the PDB. */
struct document {
    const char *path; /* plain */
    struct source *source;
};

typedef VEC(struct document) documents;

static const char *folder_of(const char *path, struct arena *arena)
{
    return strchr(path, '/') ? path_beside(arena, path, "") : NULL;
}

/* The start of a folder's path up to its last "obj/", or NULL. */
static const char *obj_folder_of(const char *folder, struct arena *arena)
{
    const char *end = NULL;
    for (const char *next = folder; (next = strstr(next, "obj/")); next++)
        if (next == folder || next[-1] == '/')
            end = next + strlen("obj/");
    return end ? arena_strndup(arena, folder, (size_t)(end - folder)) : NULL;
}

/* MSBuild's IntermediateOutputPath, where the compiler writes the PDB. An embedded PDB has no path,
 * but the SDK writes ".NETCoreApp,Version=v10.0.AssemblyAttributes.cs" to the same folder. Old
 * SDKs wrote that to the folder for temporary files. */
static const char *intermediate_folder(const documents *all, const struct pdb *pdb,
                                       struct arena *arena)
{
    const char *folder = folder_of(source_plain_path(pdb->recorded_path, arena), arena);
    vec_each (document, all) {
        const char *name = path_file_name(document->path);
        if (folder || !strstr(name, ",Version=v") || !strstr(name, ".AssemblyAttributes."))
            continue;
        const char *candidate = folder_of(document->path, arena);
        if (candidate && obj_folder_of(candidate, arena))
            folder = candidate;
    }
    return folder;
}

/* Some build steps write higher up in obj/. But the project itself may lie in a folder of that
 * name, which then holds all the documents, or some that git tracks. */
static const char *widen_to_obj(const documents *all, const char *folder, struct arena *arena)
{
    const char *obj = obj_folder_of(folder, arena);
    bool has_others = false;
    if (!obj)
        return folder;
    vec_each (document, all) {
        if (!text_after(document->path, obj))
            has_others = true;
        else if (!text_after(document->path, folder) && !document->source->is_embedded)
            return folder;
    }
    return has_others ? obj : folder;
}

/* With its last slash, and in the terms of the PDB's paths; NULL if it is not known. */
static const char *generated_folder(const documents *all, const struct pdb *pdb,
                                    struct arena *arena)
{
    const char *folder = intermediate_folder(all, pdb, arena);
    return folder ? widen_to_obj(all, folder, arena) : NULL;
}

/* The compiler of the first .NET 8 SDKs names a generator's output as if it lay in the project's
 * folder. But it hashes that with SHA-1, and every file that it reads with one algorithm, which is
 * SHA-256 by default. The first document is such a file. */
static bool has_generator_checksum(const struct sources *sources, const struct source *file)
{
    return file->checksum.kind == CHECKSUM_SHA1 &&
           sources->files.items[0].checksum.kind == CHECKSUM_SHA256;
}

/* A PathMap changes the PDB's paths, so a listed file is known by its name and its checksum. */
static bool is_listed(const struct catalog *catalog, const struct document *document)
{
    const struct checksum *checksum = &document->source->checksum;
    const char *listed;
    bool found = false;
    for (size_t i = 0; !found && checksum->kind && (listed = catalog_embed_request(catalog, i));
         i++) {
        struct mapping file;
        struct error ignored;
        if (!text_equal(path_file_name(listed), path_file_name(document->path)) ||
            !mapping_open(&file, listed, &ignored))
            continue;
        found = checksum_matches(checksum, file.bytes);
        mapping_close(&file);
    }
    return found;
}

static bool is_assembly_listed(const struct catalog *catalog, const char *assembly)
{
    const char *listed;
    for (size_t i = 0; (listed = catalog_embed_request(catalog, i)); i++) {
        const char *rest = text_after(listed, assembly);
        if (rest && text_equal(rest, ".dll"))
            return true;
    }
    return false;
}

/* A document without a checksum was only named by a #line directive. */
static bool embeds_everything(const struct sources *sources)
{
    vec_each (file, &sources->files)
        if (file->checksum.kind && !file->is_embedded)
            return false;
    return true;
}

void embedding_withhold_unasked(struct sources *sources, const struct pdb *pdb,
                                const struct catalog *catalog, const char *assembly)
{
    /* A package's project cannot be asked. One that ships all its source is taken to mean it. */
    bool is_whole = embeds_everything(sources);
    if (is_assembly_listed(catalog, assembly) || (is_whole && !catalog_is_own(catalog, assembly)))
        return;

    struct arena scratch = {0};
    documents all = {0};
    vec_each (file, &sources->files)
        vec_push(&all, (struct document){source_plain_path(file->path, &scratch), file});
    const char *folder = generated_folder(&all, pdb, &scratch);
    vec_each (document, &all) {
        struct source *file = document->source;
        bool is_generated =
            (folder && text_after(document->path, folder)) || has_generator_checksum(sources, file);
        if (!file->is_embedded || is_generated || is_listed(catalog, document))
            continue;
        file->is_embedded = false;
        file->embedded = (struct bytes){0};
        if (!is_whole) /* the SDK embedded it because the repository does not have it */
            file->url = NULL;
    }
    vec_deinit(&all);
    arena_deinit(&scratch);
}
