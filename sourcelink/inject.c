#include "sourcelink/inject.h"

#include <libdeflate.h>

#include "base/file.h"
#include "base/text.h"
#include "sourcelink/build_sources.h"
#include "sourcelink/line_files.h"
#include "sourcelink/section.h"
#include "sourcelink/symbols.h"

struct injection {
    const struct inject_request *request;
    struct inject_result *result;
    struct symbols symbols;
    struct buffer map_text;
    struct sources given; /* the user's map, or the build's files */
    struct build_sources build;
    struct strmap rivals; /* paths in `given`, to an assembly that means another text by them */
};

#define warn(job, ...)                                                                             \
    vec_push(&(job)->result->warnings, arena_printf(&(job)->result->arena, __VA_ARGS__))

static bool read_map(struct injection *job, struct error *err)
{
    const char *path = job->request->map;
    if (!file_read(path, URL_MAP_SIZE_LIMIT, &job->map_text, err))
        return false;
    if (!url_map_parse(&job->given.map, buffer_bytes(&job->map_text), REPEATS_REFUSED, err))
        return fail_in(err, path);
    if (job->given.map.had_credentials)
        warn(job, "%s: the credentials in its URLs were left out; see AOTSYM_TOKENS", path);
    return true;
}

static void merge_assembly(struct injection *job, const struct sources *assembly)
{
    vec_each (file, &assembly->files) {
        struct source *first = sources_add(&job->given, *file);
        if (!source_is_same(first, file))
            strmap_slot(&job->rivals, first->path, strlen(first->path))->pointer = file;
        else if (!source_is_available(first))
            *first = *file;
    }
}

/* The program is optional, but where it lies beside its symbols it shows whose inputs these are. */
static bool check_program(struct injection *job, struct error *err)
{
    static const char *const extensions[] = {"", ".exe", ".dll"};
    const char *path = job->result->path, *dot = strrchr(path_file_name(path), '.');
    bool is_own_program = job->symbols.elf && elf_file_data(job->symbols.elf, ".text").size;
    int stem = (int)(dot && !is_own_program ? (size_t)(dot - path) : strlen(path));
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        struct mapping program;
        const char *name = arena_printf(&job->result->arena, "%.*s%s", stem, path, extensions[i]);
        if ((!dot && !is_own_program) || !mapping_open(&program, name, err))
            continue;
        bool ok = catalog_check_binary(job->build.catalog, program.bytes, err);
        mapping_close(&program);
        return ok;
    }
    return true;
}

static bool read_build(struct injection *job, struct error *err)
{
    if (!catalog_open(job->request->rsp, &job->build.catalog, err) || !check_program(job, err))
        return false;
    const char *name;
    for (size_t i = 0; (name = catalog_assembly(job->build.catalog, i)); i++)
        merge_assembly(job, build_sources_of(&job->build, name));
    if (job->build.bad_map_count)
        warn(job, "%s", job->build.bad_map.text);
    catalog_warnings(job->build.catalog, &job->result->arena, &job->result->warnings);
    return catalog_status(job->build.catalog, err);
}

/* The line tables stay as they are, so a path that stands for two texts can have no link. */
static const struct source *file_of_build(struct injection *job, const char *path)
{
    const struct source *file = sources_find_compiled(&job->given, path);
    const struct source *rival =
        file ? strmap_get(&job->rivals, file->path, strlen(file->path)).pointer : NULL;
    if (rival)
        warn(job, "%s: gets no link, because %s and %s each have a different file there", path,
             file->assembly, rival->assembly);
    return rival ? NULL : file;
}

static bool inject_pdb(struct injection *job, struct error *err)
{
    struct inject_result *result = job->result;
    struct sources listed = {0};
    struct buffer made = {0};
    struct url_map *map = job->request->map ? &job->given.map : &listed.map;
    bool ok = windows_pdb_sources(&job->symbols.windows, &listed, err);
    vec_each (file, &listed.files) {
        const struct source *known = job->request->rsp ? file_of_build(job, file->path) : NULL;
        if (known && known->url)
            url_map_add_exact(map, file->path, known->url);
        result->linked_count += url_map_resolve(map, file->path, &listed.arena, NULL) != NULL;
    }
    result->file_count = listed.files.count;
    result->is_unusable = !map->links.count;
    if (map->links.count && result->file_count && !result->linked_count)
        warn(job, "%s: matches no path in %s; `aotsym sourcelink check --offline` lists them",
             job->request->map, result->path);

    if (job->request->rsp || map->was_tidied)
        url_map_write(map, JSON_COMPACT, &made);
    ok = ok && (result->is_unusable ||
                windows_pdb_inject(&job->symbols.windows,
                                   made.size ? buffer_bytes(&made) : buffer_bytes(&job->map_text),
                                   job->symbols.given.mode, &result->was_current, err));
    buffer_deinit(&made);
    sources_deinit(&listed);
    return ok;
}

/* Whether a key matched no more than "/_/" or "/_1/", which every deterministic build uses. */
static bool is_common_root(const char *path, size_t matched)
{
    size_t root = text_after(path, "/_") ? 2 + strspn(path + 2, "0123456789") : 0;
    return root && path[root] == '/' && matched <= root + 1;
}

static bool apply_map(struct injection *job, struct source *file, struct arena *arena)
{
    size_t matched;
    const char *url = url_map_resolve(&job->given.map, file->path, arena, &matched);
    if (url && file->assembly && !file->is_own && is_common_root(file->path, matched))
        return false;
    file->url = url ? url : file->url;
    return url != NULL;
}

/* What `fix` stored stays, since that knew each method's assembly. */
static bool apply_build(struct injection *job, struct source *file)
{
    const struct source *known = file->assembly ? NULL : file_of_build(job, file->path);
    const char *path = file->path;
    if (known) {
        *file = *known;
        file->path = path;
    }
    return source_is_available(file);
}

static bool apply(struct injection *job, struct source *file, struct arena *arena)
{
    return job->request->map ? apply_map(job, file, arena) : apply_build(job, file);
}

static void link_files(struct injection *job, const struct sources *lines, struct sources *stored)
{
    bool had_list = stored->files.count;
    if (job->request->rsp)
        build_sources_link_runtime(&job->build, lines, stored);
    vec_each (file, &stored->files)
        job->result->linked_count += apply(job, file, &stored->arena);
    vec_each (file, &lines->files) {
        if (sources_find(stored, file->path))
            continue;
        struct source added = *file;
        bool is_linked = apply(job, &added, &stored->arena);
        job->result->linked_count += is_linked;
        if (is_linked || !had_list)
            sources_add(stored, added);
    }
    job->result->file_count = stored->files.count;
}

/* A split symbol file keeps the CRC by which its program knows it. */
static bool save_elf(const struct elf_file *file, const struct source_sections *sections,
                     struct error *err)
{
    struct bytes old = file->mapping.bytes;
    struct rewrite rewrite = {file, .keeps_crc = !elf_file_data(file, ".text").size,
                              .crc = libdeflate_crc32(0, old.data, old.size)};
    source_sections_add(sections, &rewrite);
    return rewrite_save(&rewrite, file->path, err);
}

static bool inject_elf(struct injection *job, struct error *err)
{
    struct inject_result *result = job->result;
    struct elf_file *file = job->symbols.elf;
    struct sources lines = {0}, stored = {0};
    struct source_sections sections = {0};
    bool ok =
        symbols_sources(&job->symbols, &stored, err) && line_files_read(file->path, &lines, err);
    if (ok) {
        link_files(job, &lines, &stored);
        source_sections_write(&stored, &sections);
        struct bytes old = elf_file_data(file, LINKS_SECTION);
        result->is_unusable = !result->linked_count;
        result->was_current =
            old.size == sections.links.size && memcmp(old.data, sections.links.data, old.size) == 0;
        ok = result->is_unusable || result->was_current || save_elf(file, &sections, err);
    }
    source_sections_deinit(&sections);
    sources_deinit(&stored);
    sources_deinit(&lines);
    return ok;
}

static bool inject(struct injection *job, struct error *err)
{
    const char *path = job->request->file;
    if (!symbols_open(&job->symbols, path, SYMBOLS_BESIDE, err))
        return false;
    if (job->symbols.kind == SYMBOLS_PORTABLE_PDB)
        return fail(err, ERR_UNSUPPORTED,
                    "%s: a portable PDB gets its Source Link from the C# compiler; give an ELF "
                    "file or a Windows PDB",
                    path);
    bool is_elf = job->symbols.kind == SYMBOLS_ELF;
    job->result->path = arena_strdup(&job->result->arena, is_elf ? job->symbols.elf->path : path);
    return (job->request->map ? read_map(job, err) : read_build(job, err)) &&
           (is_elf ? inject_elf(job, err) : inject_pdb(job, err));
}

bool inject_links(const struct inject_request *request, struct inject_result *out,
                  struct error *err)
{
    struct injection job = {request, out};
    *out = (struct inject_result){0};
    bool ok = inject(&job, err);
    strmap_deinit(&job.rivals);
    sources_deinit(&job.given);
    build_sources_deinit(&job.build);
    catalog_close(job.build.catalog);
    buffer_deinit(&job.map_text);
    symbols_close(&job.symbols);
    return ok;
}

void inject_result_deinit(struct inject_result *result)
{
    vec_deinit(&result->warnings);
    arena_deinit(&result->arena);
}
