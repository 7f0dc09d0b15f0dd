#include "image/image.h"

#include <libdeflate.h>
#include <unistd.h>

#include "base/text.h"

static bool has_code(const struct elf_file *file)
{
    vec_each (section, &file->sections)
        if ((section->header.sh_flags & SHF_EXECINSTR) && section->stored.size)
            return true;
    return false;
}

static bool has_dwarf(const struct elf_file *file)
{
    const struct section *info = elf_file_section(file, ".debug_info");
    return info && info->stored.size;
}

bool image_is_managed(const struct elf_file *file)
{
    return elf_file_section(file, "__managedcode") != NULL;
}

static bool fail_without_dwarf(const struct elf_file *file, struct error *err)
{
    return fail(err, ERR_UNSUPPORTED, "%s: has no debug information; %s", file->path,
                image_is_managed(file)
                    ? "publish again without DebugType=none or NativeDebugSymbols=false"
                    : "it is not a NativeAOT program either, so publish with PublishAot=true");
}

const char *image_find_debug(struct arena *arena, const struct elf_file *binary)
{
    const char *linked = path_file_name(binary->debuglink ? binary->debuglink : "");
    const char *places[] = {
        path_beside(arena, binary->path, linked),
        path_beside(arena, binary->path, arena_printf(arena, ".debug/%s", linked)),
        arena_printf(arena, "%s.dbg", binary->path),
    };
    for (size_t i = *linked ? 0 : 2; i < COUNT_OF(places); i++)
        if (access(places[i], F_OK) == 0)
            return places[i];
    return NULL;
}

/* The symbol file's name without its last extension. */
static const char *find_binary(struct image *image, const struct elf_file *debug)
{
    const char *dot = strrchr(path_file_name(debug->path), '.');
    if (!dot)
        return NULL;
    const char *path = arena_strndup(&image->arena, debug->path, (size_t)(dot - debug->path));
    return access(path, F_OK) == 0 ? path : NULL;
}

bool image_crc_matches(const struct image *image)
{
    if (image->binary == image->debug || !image->binary->debuglink)
        return true;
    enum { CHUNK = 2 << 20 }; /* so that the file need not stay in memory */
    uint32_t crc = 0;
    for (struct cursor c = cursor_at(image->debug->mapping.bytes, 0); cursor_left(&c);) {
        struct bytes chunk = cursor_bytes(&c, cursor_left(&c) < CHUNK ? cursor_left(&c) : CHUNK);
        crc = libdeflate_crc32(crc, chunk.data, chunk.size);
        mapping_evict(&image->debug->mapping, chunk);
    }
    return crc == image->binary->debuglink_crc;
}

static bool same_build(const struct image *image)
{
    struct bytes a = image->binary->build_id, b = image->debug->build_id;
    if (!a.size && !b.size)
        return image_crc_matches(image);
    return bytes_equal(a, b);
}

static bool finish_open(struct image *image, struct error *err)
{
    const struct elf_file *binary = image->binary;
    unsigned machine = binary->header.e_machine;
    if (machine != EM_X86_64 && machine != EM_AARCH64)
        return fail(err, ERR_UNSUPPORTED,
                    "%s: is for another processor; give a linux-x64 or linux-arm64 build",
                    binary->path);
    image->arch = machine == EM_X86_64 ? ARCH_X64 : ARCH_ARM64;

    if (!has_code(binary))
        return fail(err, ERR_UNSUPPORTED, "%s: holds no code; put the published program there",
                    binary->path);
    if (!same_build(image))
        return fail(err, ERR_MISMATCH,
                    "%s: belongs to another build than %s; use the .dbg that was published with "
                    "that program",
                    image->debug->path, binary->path);
    if (!has_dwarf(image->debug))
        return fail_without_dwarf(image->debug, err);
    return elf_file_inflate(image->debug, err) &&
           elf_file_symbols(image->debug, &image->symbols, err);
}

static struct elf_file *open_file(struct image *image, const char *path, struct error *err)
{
    struct elf_file *file = &image->files[image->files[0].path ? 1 : 0];
    return elf_file_open(file, arena_strdup(&image->arena, path), err) ? file : NULL;
}

bool image_open(struct image *image, const char *path, struct error *err)
{
    *image = (struct image){0};
    struct elf_file *file = open_file(image, path, err);
    if (!file)
        return false;
    image->binary = image->debug = file;

    if (!has_code(file)) {
        const char *other = find_binary(image, file);
        if (!other)
            return fail(err, ERR_IO,
                        "%s: is a symbol file, and its program is not beside it; put both in "
                        "one folder",
                        path);
        image->binary = open_file(image, other, err);
    } else if (!has_dwarf(file)) {
        const char *other = image_find_debug(&image->arena, file);
        if (!other && file->debuglink && image_is_managed(file))
            return fail(err, ERR_IO, "%s: its symbol file %s is not beside it; put it there", path,
                        file->debuglink);
        if (!other)
            return fail_without_dwarf(file, err);
        image->debug = open_file(image, other, err);
    }
    return image->binary && image->debug && finish_open(image, err);
}

bool image_open_pair(struct image *image, const char *binary_path, const char *debug_path,
                     struct error *err)
{
    *image = (struct image){0};
    image->binary = image->debug = open_file(image, binary_path, err);
    if (image->binary && !text_equal(binary_path, debug_path))
        image->debug = open_file(image, debug_path, err);
    return image->binary && image->debug && finish_open(image, err);
}

void image_close(struct image *image)
{
    elf_file_close(&image->files[0]);
    elf_file_close(&image->files[1]);
    vec_deinit(&image->symbols);
    arena_deinit(&image->arena);
    *image = (struct image){0};
}
