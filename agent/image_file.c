#include "agent/image_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

struct bytes image_file_map(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return (struct bytes){0};
    off_t size = lseek(fd, 0, SEEK_END);
    void *data = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    close(fd);
    return data == MAP_FAILED ? (struct bytes){0} : (struct bytes){data, (size_t)size};
}

void image_file_unmap(struct bytes file)
{
    if (file.size)
        munmap((void *)file.data, file.size);
}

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

struct bytes image_file_section(struct bytes file, const char *name)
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

struct bytes notes_build_id(struct bytes notes, uint64_t alignment)
{
    uint64_t mask = alignment == 8 ? 7 : 3;
    for (struct cursor c = cursor_at(notes, 0); cursor_left(&c);) {
        uint32_t name_size = cursor_u32(&c), size = cursor_u32(&c), type = cursor_u32(&c);
        struct bytes name = cursor_bytes(&c, name_size);
        cursor_take(&c, -c.pos & mask);
        struct bytes contents = cursor_bytes(&c, size);
        if (type == NT_GNU_BUILD_ID && name.size == 4 && memcmp(name.data, "GNU", 4) == 0)
            return contents;
        cursor_take(&c, -c.pos & mask);
    }
    return (struct bytes){0};
}

struct bytes image_file_build_id(struct bytes file)
{
    Elf64_Ehdr elf;
    Elf64_Phdr segment;
    struct bytes id = {0};
    for (size_t i = 0; !id.size && read_header(file, &elf) && i < elf.e_phnum; i++)
        if (read_entry(file, elf.e_phoff, i, &segment, sizeof segment) && segment.p_type == PT_NOTE)
            id = notes_build_id(part_of(file, segment.p_offset, segment.p_filesz), segment.p_align);
    return id;
}
