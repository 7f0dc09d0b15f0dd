#include "sourcelink/section.h"

#include <libdeflate.h>

enum { FORMAT = 1, COMPRESSION_LEVEL = 6, SOURCE_SECTION_SIZE_LIMIT = 256 << 20 };

static void add_deflated(struct buffer *out, struct bytes plain)
{
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    if (!deflater)
        memory_exhausted();
    size_t room = libdeflate_deflate_compress_bound(deflater, plain.size);
    buffer_reserve(out, room);
    out->size +=
        libdeflate_deflate_compress(deflater, plain.data, plain.size, out->data + out->size, room);
    libdeflate_free_compressor(deflater);
}

/* NULL for a text that there is no room for, since the section could then not be read at all. */
static json_t *embed(const struct source *file, struct buffer *section, size_t *room)
{
    size_t start = section->size;
    size_t most = file->is_deflated ? file->embedded.size
                                    : libdeflate_deflate_compress_bound(NULL, file->embedded.size);
    if (!file->is_embedded || most > *room)
        return NULL;
    *room -= most;
    if (file->is_deflated)
        buffer_add(section, file->embedded.data, file->embedded.size);
    else
        add_deflated(section, file->embedded);
    return json_pack("{sI sI sI}", "offset", (json_int_t)start, "size",
                     (json_int_t)(section->size - start), "inflatedSize",
                     (json_int_t)file->inflated_size);
}

/* Jansson leaves out a path that is not UTF-8. */
void source_sections_write(const struct sources *sources, struct source_sections *out)
{
    struct arena scratch = {0};
    size_t room = SOURCE_SECTION_SIZE_LIMIT;
    json_t *documents = json_object(), *files = json_object();
    vec_each (file, &sources->files) {
        const char *checksum =
            file->checksum.kind ? checksum_text(&file->checksum, &scratch) : NULL;
        if (file->url)
            json_object_set_new(documents, file->path, json_string(file->url));
        json_object_set_new(files, file->path,
                            json_pack("{ss* so* ss* so*}", "assembly", file->assembly, "own",
                                      file->is_own ? json_true() : NULL, "checksum", checksum,
                                      "embedded", embed(file, &out->embedded, &room)));
    }
    link_json_write(
        json_pack("{so si so}", "documents", documents, "format", FORMAT, "files", files),
        JSON_COMPACT, &out->links);
    arena_deinit(&scratch);
}

void source_sections_add(const struct source_sections *sections, struct rewrite *rewrite)
{
    vec_push(
        &rewrite->changes,
        (struct section_change){LINKS_SECTION, buffer_bytes(&sections->links), .compress = true});
    vec_push(&rewrite->changes,
             (struct section_change){EMBEDDED_SECTION, buffer_bytes(&sections->embedded)});
}

void source_sections_deinit(struct source_sections *sections)
{
    buffer_deinit(&sections->links);
    buffer_deinit(&sections->embedded);
}

static bool read_embedded(json_t *place, struct bytes section, struct source *out)
{
    json_int_t offset, size, inflated_size;
    if (json_unpack(place, "{sI sI sI}", "offset", &offset, "size", &size, "inflatedSize",
                    &inflated_size) != 0)
        return false;
    struct cursor c = cursor_at(section, (uint64_t)offset);
    out->is_embedded = out->is_deflated = true;
    out->embedded = cursor_bytes(&c, (uint64_t)size);
    out->inflated_size = (uint32_t)inflated_size;
    return !c.failed && inflated_size == out->inflated_size;
}

static bool read_file(const char *path, json_t *facts, struct bytes embedded, struct sources *out,
                      struct error *err)
{
    const char *assembly = NULL, *checksum = NULL, *problem = NULL;
    int is_own = false;
    json_t *place = NULL;
    bool is_sound = json_unpack(facts, "{s?s s?b s?s s?o}", "assembly", &assembly, "own", &is_own,
                                "checksum", &checksum, "embedded", &place) == 0;
    struct source file = {
        .path = arena_strdup(&out->arena, path),
        .url = strmap_get(&out->map.exact, path, strlen(path)).pointer,
        .assembly = assembly ? arena_strdup(&out->arena, assembly) : NULL,
        .is_own = is_own,
        .checksum = checksum_parse(checksum ? checksum : ""),
    };
    if (!is_sound)
        problem = "a member has the wrong type";
    else if (checksum && !file.checksum.kind)
        problem = "its checksum is malformed";
    else if (place && !read_embedded(place, embedded, &file))
        problem = "its text is not within " EMBEDDED_SECTION;
    if (problem)
        return fail(err, ERR_MALFORMED, "file \"%.300s\": %s", path, problem);
    sources_add(out, file);
    return true;
}

static bool read_root(json_t *root, struct bytes embedded, struct sources *out, struct error *err)
{
    json_int_t format = json_integer_value(json_object_get(root, "format"));
    json_t *files = json_object_get(root, "files"), *facts;
    const char *path;
    if (format > FORMAT)
        return fail(err, ERR_UNSUPPORTED, "has format %lld, which needs a newer aotsym", format);
    if (format != FORMAT || !json_is_object(files))
        return fail(err, ERR_MALFORMED, "lacks \"format\" or \"files\"");
    if (!url_map_take(&out->map, root, err))
        return false;
    json_object_foreach(files, path, facts)
    {
        if (!read_file(path, facts, embedded, out, err))
            return false;
    }
    return true;
}

/* The DWARF beside it can take a second to inflate, and is not needed. */
static bool inflate_alone(const struct elf_file *file, struct section *section, struct error *err)
{
    struct cursor header = cursor_at(section->stored, offsetof(Elf64_Chdr, ch_size));
    bool is_compressed = section->header.sh_flags & SHF_COMPRESSED;
    if ((is_compressed ? cursor_u64(&header) : section->stored.size) > SOURCE_SECTION_SIZE_LIMIT)
        return fail(err, ERR_UNSUPPORTED, "%s: is larger than the limit of 256 MiB", section->name);
    return elf_file_inflate_one(file, section->name, err);
}

bool source_sections_read(struct elf_file *file, struct sources *out, struct error *err)
{
    struct section *links = elf_file_section(file, LINKS_SECTION);
    struct section *embedded = elf_file_section(file, EMBEDDED_SECTION);
    if (!links)
        return true;
    if (!inflate_alone(file, links, err) || (embedded && !inflate_alone(file, embedded, err)))
        return false;
    if (!link_json_fits(links->data, err))
        return fail_in(err, LINKS_SECTION);

    json_error_t problem;
    json_t *root = json_loadb((const char *)links->data.data, links->data.size, 0, &problem);
    bool ok = root ? read_root(root, elf_file_data(file, EMBEDDED_SECTION), out, err)
                   : fail(err, ERR_MALFORMED, "is not JSON: %s", problem.text);
    json_decref(root);
    return ok || fail_in(err, LINKS_SECTION);
}
