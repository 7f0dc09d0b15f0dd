/* runtime.c: the one layout that is needed from the native runtime, from its own debug information.
 */
#include "base/text.h"
#include "dwarfgen/read/reader.h"

static bool find_child(Dwarf_Die *parent, const char *name, Dwarf_Die *out)
{
    for (int status = dwarf_child(parent, out); status == 0; status = dwarf_siblingof(out, out))
        if (dwarf_diename(out) && text_equal(dwarf_diename(out), name))
            return true;
    return false;
}

uint64_t read_thread_statics_offset(const struct input *input)
{
    const struct symbol *thread = image_symbol(input->image, "tls_CurrentThread");
    Dwarf_CU *unit = NULL;
    Dwarf_Die root, variable, type, member;
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    while (thread && dwarf_get_units(input->dwarf, unit, &unit, NULL, NULL, &root, NULL) == 0) {
        const char *name = root.addr ? dwarf_diename(&root) : NULL;
        if (name && text_ends_with(name, "threadstore.cpp") &&
            find_child(&root, "tls_CurrentThread", &variable) &&
            dwarf_formref_die(dwarf_attr(&variable, DW_AT_type, &attribute), &type) &&
            find_child(&type, "m_pThreadLocalStatics", &member) &&
            dwarf_formudata(dwarf_attr(&member, DW_AT_data_member_location, &attribute), &offset) ==
                0)
            return thread->entry.st_value + offset;
    }
    return 0;
}
