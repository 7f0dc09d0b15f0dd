#include "stacks/elf_bytes.h"

#include <elf.h>

#include "stacks/elf_notes.h"

static struct bytes part_of(struct bytes file, uint64_t file_off, uint64_t size)
{
    struct cursor c = cursor_at(file, file_off);
    return cursor_bytes(&c, size);
}

static bool read_entry(struct bytes file, uint64_t table_off, size_t index, void *out, size_t size)
{
    struct bytes entry = part_of(file, table_off + index * size, size);
    if (entry.size)
        memcpy(out, entry.data, size);
    return entry.size;
}

static bool read_header(struct bytes file, Elf64_Ehdr *out)
{
    return read_entry(file, 0, 0, out, sizeof *out) && memcmp(out->e_ident, ELFMAG, SELFMAG) == 0;
}

static const char *string_at(struct bytes strings, uint64_t offset)
{
    struct cursor c = cursor_at(strings, offset);
    return cursor_string(&c);
}

struct bytes elf_bytes_section(struct bytes file, const char *name)
{
    Elf64_Ehdr elf;
    Elf64_Shdr section;
    if (!read_header(file, &elf) ||
        !read_entry(file, elf.e_shoff, elf.e_shstrndx, &section, sizeof section))
        return (struct bytes){0};
    struct bytes names = part_of(file, section.sh_offset, section.sh_size);
    for (size_t i = 0; i < elf.e_shnum; i++)
        if (read_entry(file, elf.e_shoff, i, &section, sizeof section) &&
            section.sh_type != SHT_NOBITS && strcmp(string_at(names, section.sh_name), name) == 0)
            return part_of(file, section.sh_offset, section.sh_size);
    return (struct bytes){0};
}

struct bytes elf_bytes_build_id(struct bytes file)
{
    Elf64_Ehdr elf;
    Elf64_Phdr segment;
    struct bytes id = {0};
    for (size_t i = 0; !id.size && read_header(file, &elf) && i < elf.e_phnum; i++)
        if (read_entry(file, elf.e_phoff, i, &segment, sizeof segment) && segment.p_type == PT_NOTE)
            id = elf_notes_build_id(part_of(file, segment.p_offset, segment.p_filesz),
                                    segment.p_align);
    return id;
}
