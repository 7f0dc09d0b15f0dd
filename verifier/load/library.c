#include "verifier/load/library.h"

#include <stdio.h>

#include "base/text.h"

/* libdwarf is shown only the sections of DWARF. With the others it would parse relocations and
 * groups, which a linked program has no use for. */
static struct section visible_section(const struct dwarf_library *library, uint64_t index)
{
    struct section section = library->file->sections.items[index];
    if (text_equal(section.name, ".debug_abbrev"))
        section.data = buffer_bytes(&library->abbreviations);
    bool wanted = text_after(section.name, ".debug_") || text_equal(section.name, ".eh_frame");
    return wanted && section.data.size ? section : (struct section){.name = ""};
}

static Dwarf_Small length_size(void *object)
{
    (void)object;
    return 4;
}

static Dwarf_Small pointer_size(void *object)
{
    (void)object;
    return 8;
}

static Dwarf_Unsigned section_count(void *object)
{
    return ((const struct dwarf_library *)object)->file->sections.count;
}

#ifdef DW_LIBDWARF_VERSION_MAJOR

typedef Dwarf_Unsigned section_index;

static int describe(void *object, section_index index, Dwarf_Obj_Access_Section_a *out, int *error)
{
    (void)error;
    struct section section = visible_section(object, index);
    *out = (Dwarf_Obj_Access_Section_a){.as_name = section.name,
                                        .as_type = section.header.sh_type,
                                        .as_addr = section.header.sh_addr,
                                        .as_size = section.data.size};
    return DW_DLV_OK;
}

static Dwarf_Small byte_order(void *object)
{
    (void)object;
    return DW_END_little;
}

/* libdwarf distrusts any size beyond this, so it is that of the file as if it were inflated. */
static Dwarf_Unsigned file_size(void *object)
{
    const struct elf_file *file = ((const struct dwarf_library *)object)->file;
    Dwarf_Unsigned size = file->mapping.bytes.size;
    vec_each (section, &file->sections)
        size += section->data.size;
    return size;
}

#else

typedef Dwarf_Half section_index;

static int describe(void *object, section_index index, Dwarf_Obj_Access_Section *out, int *error)
{
    (void)error;
    struct section section = visible_section(object, index);
    *out = (Dwarf_Obj_Access_Section){.name = section.name,
                                      .type = section.header.sh_type,
                                      .addr = section.header.sh_addr,
                                      .size = section.data.size};
    return DW_DLV_OK;
}

static Dwarf_Endianness byte_order(void *object)
{
    (void)object;
    return DW_OBJECT_LSB;
}

#endif

static int contents(void *object, section_index index, Dwarf_Small **out, int *error)
{
    (void)error;
    *out = (Dwarf_Small *)visible_section(object, index).data.data;
    return *out ? DW_DLV_OK : DW_DLV_NO_ENTRY;
}

#ifdef DW_LIBDWARF_VERSION_MAJOR
static const Dwarf_Obj_Access_Methods_a methods = {
    .om_get_section_info = describe,
    .om_get_byte_order = byte_order,
    .om_get_length_size = length_size,
    .om_get_pointer_size = pointer_size,
    .om_get_filesize = file_size,
    .om_get_section_count = section_count,
    .om_load_section = contents,
};
#else
static const Dwarf_Obj_Access_Methods methods = {
    .get_section_info = describe,
    .get_byte_order = byte_order,
    .get_length_size = length_size,
    .get_pointer_size = pointer_size,
    .get_section_count = section_count,
    .load_section = contents,
};
#define dwarf_object_finish(debug) dwarf_object_finish(debug, NULL)
#endif

bool library_open(struct dwarf_library *library, const struct elf_file *file, struct error *err)
{
    *library = (struct dwarf_library){.access = {library, &methods}, .file = file};
    struct bytes abbreviations = elf_file_data(file, ".debug_abbrev");
    buffer_add(&library->abbreviations, abbreviations.data, abbreviations.size);
    /* We release each object ourselves. Having libdwarf track them all doubles the time. */
    dwarf_set_de_alloc_flag(0);
    int status = dwarf_object_init_b(&library->access, NULL, NULL, DW_GROUPNUMBER_BASE,
                                     &library->debug, &library->error);
    if (status == DW_DLV_OK)
        return true;
    buffer_deinit(&library->abbreviations);
    return fail(err, ERR_MALFORMED, "%s: libdwarf cannot open it (%s); copy or publish it again",
                file->path, library_problem(library));
}

void library_close(struct dwarf_library *library)
{
    if (library->debug)
        dwarf_object_finish(library->debug);
    library->debug = NULL;
    buffer_deinit(&library->abbreviations);
}

const char *library_problem(struct dwarf_library *library)
{
    if (!library->error)
        return "it is not there";
    snprintf(library->message, sizeof library->message, "%s", dwarf_errmsg(library->error));
    library->message[strcspn(library->message, "\n")] = 0;
    dwarf_dealloc_error(library->debug, library->error);
    library->error = NULL;
    return library->message;
}
