#include "image/dwarf_input.h"

#include <inttypes.h>

#include "base/text.h"

static Elf64_Shdr *add_section(Elf *elf, struct bytes contents)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = elf_newdata(section);
    Elf64_Shdr *header = elf64_getshdr(section);
    if (!data || !header)
        memory_exhausted();
    data->d_buf = (void *)contents.data;
    data->d_size = header->sh_size = contents.size;
    return header;
}

/* libdw would inflate the sections again, more slowly, so it is given a file made in memory whose
 * sections point at ours. */
bool input_open(struct input *input, const struct image *image, struct error *err)
{
    const struct elf_file *file = image->debug;
    *input = (struct input){.image = image, .elf = elf_clone(file->elf, ELF_C_EMPTY)};
    Elf64_Ehdr *header = elf64_newehdr(input->elf);
    if (!header)
        memory_exhausted();
    *header = file->header;
    header->e_shstrndx = 1;
    add_section(input->elf, file->sections.items[file->header.e_shstrndx].data)->sh_type =
        SHT_STRTAB;

    vec_each (section, &file->sections) {
        if (!text_after(section->name, ".debug_") || !section->data.size)
            continue;
        if (text_ends_with(section->name, "_str") && section->data.data[section->data.size - 1])
            return input_damaged(input, section->name, section->data.size,
                                 "the last string has no end", err);
        Elf64_Shdr *copy = add_section(input->elf, section->data);
        copy->sh_name = section->header.sh_name;
        copy->sh_type = SHT_PROGBITS;
    }
    input->dwarf = dwarf_begin_elf(input->elf, DWARF_C_READ, NULL);
    return input->dwarf || input_damaged(input, ".debug_info", 0, dwarf_errmsg(-1), err);
}

void input_close(struct input *input)
{
    dwarf_end(input->dwarf);
    elf_end(input->elf);
    *input = (struct input){0};
}

bool input_is_managed_unit(Dwarf_Die *root)
{
    Dwarf_Attribute attribute;
    const char *producer = dwarf_formstring(dwarf_attr(root, DW_AT_producer, &attribute));
    return producer && text_after(producer, "NetRuntime");
}

bool input_damaged(const struct input *input, const char *section, uint64_t offset,
                   const char *problem, struct error *err)
{
    return fail(err, ERR_MALFORMED, "%s: %s+%#" PRIx64 " is damaged (%s); copy or publish it again",
                input->image->debug->path, section, offset, problem);
}
