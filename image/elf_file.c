#include "image/elf_file.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <libdeflate.h>

#include "base/parallel.h"
#include "base/text.h"

enum { DEFLATE_BEST_RATIO = 1032, SECTION_COUNT_LIMIT = 4096 };

static bool check_kind(const struct elf_file *file, struct error *err)
{
    struct cursor c = cursor_at(file->mapping.bytes, 0);
    const uint8_t *ident = cursor_take(&c, EI_NIDENT);
    if (ident && memcmp(ident, "!<arch>\n", 8) == 0)
        return fail(err, ERR_UNSUPPORTED,
                    "is a static archive; link it into a program and give that program");
    if (!ident || memcmp(ident, ELFMAG, SELFMAG) != 0)
        return fail(err, ERR_UNSUPPORTED,
                    "is not an ELF file; give the published Linux program or its .dbg");
    if (ident[EI_CLASS] != ELFCLASS64 || ident[EI_DATA] != ELFDATA2LSB)
        return fail(err, ERR_UNSUPPORTED,
                    "is not 64-bit little-endian; give a linux-x64 or linux-arm64 build");
    return true;
}

static bool fail_damaged(struct error *err, const char *part)
{
    return fail(err, ERR_MALFORMED,
                "is truncated or damaged (%s cannot be read); copy or publish it again", part);
}

static bool read_header(struct elf_file *file, struct error *err)
{
    struct bytes bytes = file->mapping.bytes;
    elf_version(EV_CURRENT);
    file->elf = elf_memory((char *)bytes.data, bytes.size);
    if (!file->elf || !gelf_getehdr(file->elf, &file->header))
        return fail_damaged(err, "the ELF header");

    const Elf64_Ehdr *header = &file->header;
    if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
        return fail(err, ERR_UNSUPPORTED,
                    "is an object or core file; give the linked program or shared library");
    if (header->e_shnum == 0 || header->e_shnum > SECTION_COUNT_LIMIT)
        return fail(err, ERR_UNSUPPORTED,
                    "has no section table, or more than %d sections; give the file as it was "
                    "published",
                    SECTION_COUNT_LIMIT);

    struct cursor segments = cursor_at(bytes, header->e_phoff);
    struct cursor sections = cursor_at(bytes, header->e_shoff);
    cursor_take(&segments, header->e_phnum * sizeof(Elf64_Phdr));
    cursor_take(&sections, header->e_shnum * sizeof(Elf64_Shdr));
    if (segments.failed || sections.failed || header->e_shoff % 8 != 0)
        return fail_damaged(err, "the section or segment table");
    return true;
}

static bool read_sections(struct elf_file *file, struct error *err)
{
    size_t total_size = 0;
    for (size_t i = 0; i < file->header.e_shnum; i++) {
        struct section section = {0};
        if (!gelf_getshdr(elf_getscn(file->elf, i), &section.header))
            return fail_damaged(err, "the section table");
        section.name = elf_strptr(file->elf, file->header.e_shstrndx, section.header.sh_name);
        if (!section.name)
            return fail_damaged(err, "a section's name");
        if (section.header.sh_type != SHT_NOBITS) {
            struct cursor c = cursor_at(file->mapping.bytes, section.header.sh_offset);
            section.stored = cursor_bytes(&c, section.header.sh_size);
            if (c.failed)
                return fail_damaged(err, section.name);
        }
        total_size += section.stored.size;
        if (total_size > file->mapping.bytes.size) /* each would be inflated or copied */
            return fail(err, ERR_MALFORMED, "its sections overlap; copy or publish it again");
        if (!(section.header.sh_flags & SHF_COMPRESSED))
            section.data = section.stored;
        vec_push(&file->sections, section);
    }
    return true;
}

static void read_identity(struct elf_file *file)
{
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
    if (size > 0)
        file->build_id = (struct bytes){id, (size_t)size};
    file->debuglink = dwelf_elf_gnu_debuglink(file->elf, &file->debuglink_crc);
}

bool elf_file_open(struct elf_file *file, const char *path, struct error *err)
{
    *file = (struct elf_file){.path = path};
    if (!mapping_open(&file->mapping, path, err))
        return false;
    if (!check_kind(file, err) || !read_header(file, err) || !read_sections(file, err))
        return fail_in(err, path);
    read_identity(file);
    return true;
}

void elf_file_close(struct elf_file *file)
{
    vec_each (section, &file->sections)
        if (section->header.sh_flags & SHF_COMPRESSED)
            free((void *)section->data.data);
    vec_deinit(&file->sections);
    elf_end(file->elf);
    mapping_close(&file->mapping);
    *file = (struct elf_file){0};
}

struct section *elf_file_section(const struct elf_file *file, const char *name)
{
    vec_each (section, &file->sections)
        if (text_equal(section->name, name))
            return section;
    return NULL;
}

struct bytes elf_file_data(const struct elf_file *file, const char *name)
{
    const struct section *section = elf_file_section(file, name);
    return section ? section->data : (struct bytes){0};
}

static bool inflate_section(struct section *section, struct error *err)
{
    struct cursor c = cursor_at(section->stored, 0); /* an Elf64_Chdr, then the stream */
    uint32_t type = cursor_u32(&c);
    cursor_u32(&c);
    uint64_t size = cursor_u64(&c);
    cursor_u64(&c);
    struct bytes stream = cursor_bytes(&c, cursor_left(&c));
    if (c.failed || size / DEFLATE_BEST_RATIO > stream.size)
        return fail_damaged(err, section->name);
    if (type != ELFCOMPRESS_ZLIB)
        return fail(err, ERR_UNSUPPORTED,
                    "%s is not compressed with zlib; run `objcopy --decompress-debug-sections` "
                    "on the file, or link with -gz=zlib",
                    section->name);
    if (size > SECTION_SIZE_LIMIT)
        return fail(err, ERR_UNSUPPORTED, "%s inflates to more than the limit of 4 GiB",
                    section->name);

    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        memory_exhausted();
    uint8_t *data = memory_resize(NULL, size, 1);
    enum libdeflate_result result =
        libdeflate_zlib_decompress(inflater, stream.data, stream.size, data, size, NULL);
    libdeflate_free_decompressor(inflater);
    if (result != LIBDEFLATE_SUCCESS) {
        free(data);
        return fail_damaged(err, section->name);
    }
    section->data = (struct bytes){data, size};
    return true;
}

static bool inflate_once(const struct elf_file *file, struct section *section, struct error *err)
{
    if (!section || !(section->header.sh_flags & SHF_COMPRESSED) || section->data.data)
        return true;
    if (!inflate_section(section, err))
        return fail_in(err, file->path);
    mapping_evict(&file->mapping, section->stored);
    return true;
}

bool elf_file_inflate_one(const struct elf_file *file, const char *name, struct error *err)
{
    return inflate_once(file, elf_file_section(file, name), err);
}

struct inflation {
    const struct elf_file *file;
    _Atomic bool has_failed;
};

static void inflate_task(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct inflation *inflation = context;
    struct error unused;
    if (!inflate_once(inflation->file, &inflation->file->sections.items[index], &unused))
        inflation->has_failed = true;
}

bool elf_file_inflate(struct elf_file *file, struct error *err)
{
    struct inflation inflation = {file};
    parallel_for(file->sections.count, inflate_task, &inflation);
    if (inflation.has_failed) /* again, for the first error */
        vec_each (section, &file->sections)
            if (!inflate_once(file, section, err))
                return false;
    return true;
}

void elf_file_evict(const struct elf_file *file, const char *prefix)
{
    vec_each (section, &file->sections)
        if (text_after(section->name, prefix))
            mapping_evict(&file->mapping, section->stored);
}

void elf_file_discard(const struct elf_file *file, const char *prefix)
{
    elf_file_evict(file, prefix);
    vec_each (section, &file->sections) {
        if (text_after(section->name, prefix) && (section->header.sh_flags & SHF_COMPRESSED) &&
            text_after(section->name, ".debug_")) {
            free((void *)section->data.data);
            section->data = (struct bytes){0};
        }
    }
}

struct bytes elf_file_at(const struct elf_file *file, uint64_t vaddr)
{
    vec_each (section, &file->sections) {
        uint64_t offset = vaddr - section->header.sh_addr;
        if ((section->header.sh_flags & SHF_ALLOC) && offset < section->stored.size)
            return (struct bytes){section->stored.data + offset, section->stored.size - offset};
    }
    return (struct bytes){0};
}

const struct section *elf_file_code_section(const struct elf_file *file, uint64_t start,
                                            uint64_t end)
{
    vec_each (section, &file->sections) {
        const Elf64_Shdr *header = &section->header;
        if ((header->sh_flags & SHF_EXECINSTR) && start >= header->sh_addr && start <= end &&
            end - header->sh_addr <= header->sh_size)
            return section;
    }
    return NULL;
}

bool elf_file_symbols(const struct elf_file *file, symbol_list *out, struct error *err)
{
    const struct section *table = elf_file_section(file, ".symtab");
    if (!table)
        return true;
    struct bytes names = {0};
    if (table->header.sh_link < file->sections.count)
        names = file->sections.items[table->header.sh_link].data;
    bool terminated = names.size && names.data[names.size - 1] == 0;

    vec_reserve(out, out->count + table->data.size / sizeof(Elf64_Sym));
    for (struct cursor c = cursor_at(table->data, 0); cursor_left(&c) >= sizeof(Elf64_Sym);) {
        struct symbol symbol;
        memcpy(&symbol.entry, cursor_take(&c, sizeof(Elf64_Sym)), sizeof(Elf64_Sym));
        if (!terminated || symbol.entry.st_name >= names.size)
            return fail(err, ERR_MALFORMED,
                        "%s: the name of symbol %zu is damaged; copy or publish the file again",
                        file->path, out->count);
        symbol.name = (const char *)names.data + symbol.entry.st_name;
        vec_push(out, symbol);
    }
    mapping_evict(&file->mapping, table->stored);
    return true;
}

const struct symbol *symbols_find(const symbol_list *symbols, const char *name)
{
    vec_each (symbol, symbols)
        if (text_equal(symbol->name, name))
            return symbol;
    return NULL;
}
