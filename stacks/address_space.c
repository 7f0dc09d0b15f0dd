#include "stacks/address_space.h"

#include "base/search.h"

static void add_segment(struct module *module, const Elf64_Phdr *header, struct bytes bytes)
{
    if (header->p_type == PT_GNU_EH_FRAME)
        module->eh_frame_hdr = header->p_vaddr;
    if (header->p_type != PT_LOAD)
        return;
    uint64_t start = module->bias + header->p_vaddr, end = start + header->p_memsz;
    if (!module->end || start < module->start)
        module->start = start;
    if (end > module->end)
        module->end = end;
    if ((header->p_flags & PF_R) && module->segment_count < MODULE_SEGMENT_LIMIT) {
        module->segments[module->segment_count].vaddr = header->p_vaddr;
        module->segments[module->segment_count++].bytes = bytes;
    }
}

void module_from_memory(struct module *module, uint64_t bias, const Elf64_Phdr *headers,
                        size_t count)
{
    *module = (struct module){.bias = bias};
    for (const Elf64_Phdr *header = headers; header < headers + count; header++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        const uint8_t *start = (const uint8_t *)(bias + header->p_vaddr);
        add_segment(module, header, (struct bytes){start, header->p_filesz});
    }
}

static bool read_record(struct bytes file, uint64_t file_off, void *out, size_t size)
{
    struct cursor c = cursor_at(file, file_off);
    const uint8_t *record = cursor_take(&c, size);
    if (record)
        memcpy(out, record, size);
    return record;
}

bool module_from_file(struct module *module, uint64_t bias, struct bytes file)
{
    Elf64_Ehdr elf;
    *module = (struct module){.bias = bias};
    if (!read_record(file, 0, &elf, sizeof elf) || memcmp(elf.e_ident, ELFMAG, SELFMAG) != 0 ||
        elf.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (size_t i = 0; i < elf.e_phnum; i++) {
        Elf64_Phdr header;
        if (!read_record(file, elf.e_phoff + i * sizeof header, &header, sizeof header))
            return false;
        struct cursor c = cursor_at(file, header.p_offset);
        add_segment(module, &header, cursor_bytes(&c, header.p_filesz));
    }
    return module->segment_count > 0;
}

const struct module *address_space_module(const struct address_space *space, uint64_t address)
{
    size_t next = first_index(i, space->module_count, space->modules[i].start > address);
    return next && address < space->modules[next - 1].end ? &space->modules[next - 1] : NULL;
}

struct bytes module_at(const struct module *module, uint64_t vaddr)
{
    for (size_t i = 0; i < module->segment_count; i++) {
        struct cursor c = cursor_at(module->segments[i].bytes, vaddr - module->segments[i].vaddr);
        if (cursor_left(&c))
            return cursor_bytes(&c, cursor_left(&c));
    }
    return (struct bytes){0};
}
