/* entry.c: one debugging entry of the compiler's unit. */
#include "dwarfgen/read/reader.h"

bool reader_fail(struct reader *r, uint64_t unit_off, const char *problem)
{
    return input_damaged(&r->input, ".debug_info", r->unit_off + unit_off, problem, r->err);
}

static Dwarf_Attribute *slot_for(struct entry *entry, unsigned name)
{
    switch (name) {
    case DW_AT_type:
        return &entry->type;
    case DW_AT_specification:
        return &entry->specification;
    case DW_AT_location:
        return &entry->location;
    case DW_AT_data_member_location:
        return &entry->member_offset;
    case DW_AT_byte_size:
        return &entry->size;
    case DW_AT_encoding:
        return &entry->encoding;
    case DW_AT_const_value:
        return &entry->value;
    case DW_AT_low_pc:
        return &entry->low_pc;
    case DW_AT_high_pc:
        return &entry->high_pc;
    case DW_AT_upper_bound:
        return &entry->upper_bound;
    default:
        return NULL;
    }
}

__attribute__((nonnull)) static int store_attribute(Dwarf_Attribute *attribute, void *context)
{
    struct entry *entry = context;
    Dwarf_Attribute *slot = slot_for(entry, attribute->code);
    if (slot)
        *slot = *attribute;
    else if (attribute->code == DW_AT_name)
        entry->name = dwarf_formstring(attribute);
    else if (attribute->code == DW_AT_linkage_name)
        entry->linkage_name = dwarf_formstring(attribute);
    entry->is_declaration |= attribute->code == DW_AT_declaration;
    entry->is_artificial |= attribute->code == DW_AT_artificial;
    return DWARF_CB_OK;
}

bool entry_read(struct reader *r, Dwarf_Die *die, struct entry *out)
{
    *out = (struct entry){dwarf_tag(die), dwarf_cuoffset(die), .name = "", .linkage_name = ""};
    return (dwarf_getattrs(die, store_attribute, out, 0) == 1 && out->name && out->linkage_name) ||
           reader_fail(r, out->unit_off, "an entry cannot be read");
}

const char *entry_keep_name(struct reader *r, const struct entry *entry)
{
    struct kept_name *kept = &r->kept_names[(uintptr_t)entry->name % COUNT_OF(r->kept_names)];
    if (kept->original != entry->name)
        *kept = (struct kept_name){entry->name, arena_strdup(&r->model->arena, entry->name)};
    return kept->copy;
}

uint64_t entry_number(Dwarf_Attribute *attribute)
{
    Dwarf_Word number = 0;
    if (attribute->form == DW_FORM_ref4 || attribute->form == DW_FORM_sec_offset)
        memcpy(&number, attribute->valp, 4); /* libdw refuses the values that need repair */
    else if (attribute->form == DW_FORM_addr)
        dwarf_formaddr(attribute, &number);
    else if (attribute->code)
        dwarf_formudata(attribute, &number);
    return number;
}

bool entry_children(struct reader *r, Dwarf_Die *parent, child_visitor *visit, void *context)
{
    Dwarf_Die die;
    int status = dwarf_child(parent, &die);
    for (; status == 0; status = dwarf_siblingof(&die, &die)) {
        struct entry entry;
        if (!entry_read(r, &die, &entry) || !visit(r, &die, &entry, context))
            return false;
    }
    return status > 0 || reader_fail(r, dwarf_cuoffset(parent), dwarf_errmsg(-1));
}
