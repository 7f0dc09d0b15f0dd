/* units.c: walks the units and their trees of entries. */
#include "verifier/load/loader.h"

struct unit_header {
    Dwarf_Unsigned next_off;
    Dwarf_Off abbreviations_off;
    Dwarf_Half version, address_size, type;
};

const char *attribute_name(unsigned attribute)
{
    const char *name = "an unknown attribute";
    dwarf_get_AT_name(attribute, &name);
    return name;
}

const char *tag_name(unsigned tag)
{
    const char *name = "an unknown tag";
    dwarf_get_TAG_name(tag, &name);
    return name;
}

static bool flag_unreadable(struct loader *l, const char *problem)
{
    flag_entry(l->audit, RULE_ENTRY_UNREADABLE, loader_entry(l), 0, "after this entry: %s",
               problem);
    return false;
}

/* Loads `die` and all below it. False means that the rest of the unit cannot be reached. */
static bool load_tree(struct loader *l, Dwarf_Die die, uint32_t parent, int depth)
{
    struct debug_info *info = l->info;
    Dwarf_Error *error = &l->library.error;
    Dwarf_Half tag;
    Dwarf_Off offset;
    if (dwarf_tag(die, &tag, error) != DW_DLV_OK ||
        dwarf_dieoffset(die, &offset, error) != DW_DLV_OK)
        return flag_unreadable(l, library_problem(&l->library));
    offset += l->section_off;
    if (offset <= *vec_last(&info->offsets) || offset >= l->unit_end)
        return flag_unreadable(l, "the next one is out of order");
    if (depth > NESTING_LIMIT)
        return flag_unreadable(l, "entries nest too deeply");

    uint32_t index = (uint32_t)info->entries.count;
    struct info_entry entry = {
        .tag = tag, .unit = (uint32_t)info->units.count - 1, .parent = parent};
    entry.is_dead = info_entry(info, parent)->is_dead;
    vec_push(&info->entries, entry);
    vec_push(&info->offsets, (uint32_t)offset);
    load_attributes(l, die);

    bool ok = true;
    Dwarf_Die child = NULL;
    int status = dwarf_child(die, &child, error);
    while (ok && status == DW_DLV_OK) {
        Dwarf_Die current = child;
        ok = load_tree(l, current, index, depth + 1);
        if (ok)
            status = dwarf_siblingof_b(l->library.debug, current, !l->section_off, &child, error);
        dwarf_dealloc_die(current);
    }
    info_entry(info, index)->end = (uint32_t)info->entries.count;
    return status == DW_DLV_ERROR ? flag_unreadable(l, library_problem(&l->library)) : ok;
}

/* Before version 5 a header has no type, and libdwarf infers one from the section. */
static bool root_suits(const struct unit_header *header, unsigned tag)
{
    switch (header->type) {
    case DW_UT_compile:
    case DW_UT_split_compile:
        return tag == DW_TAG_compile_unit || (header->version < 5 && tag == DW_TAG_partial_unit);
    case DW_UT_type:
    case DW_UT_split_type:
        return tag == DW_TAG_type_unit;
    case DW_UT_partial:
        return tag == DW_TAG_partial_unit;
    case DW_UT_skeleton:
        return tag == (header->version < 5 ? DW_TAG_compile_unit : DW_TAG_skeleton_unit);
    default:
        return false;
    }
}

static void flag_unit(struct loader *l, const char *problem)
{
    flag_named(l->audit, RULE_UNIT_INVALID, l->section_off ? ".debug_types" : ".debug_info", 0,
               "the unit at %#" PRIx64 ": %s", l->unit_off - l->section_off, problem);
}

/* Asked about an entry that is no sibling, libdwarf tells where the first byte other than zero is
 * after the last entry that it visited. */
static bool has_bytes_left(const struct loader *l, Dwarf_Die root)
{
    Dwarf_Off next_off = 0;
    dwarf_validate_die_sibling(root, &next_off);
    return l->section_off + next_off < l->unit_end;
}

static void load_unit(struct loader *l, const struct unit_header *header)
{
    Dwarf_Die die;
    if (header->address_size != 8) {
        flag_unit(l, "its addresses do not have 8 bytes");
        return;
    }

    if (dwarf_siblingof_b(l->library.debug, NULL, !l->section_off, &die, &l->library.error) !=
        DW_DLV_OK) {
        flag_unit(l, l->library.error ? library_problem(&l->library) : "it has no root entry");
        return;
    }

    uint32_t index = (uint32_t)l->info->entries.count;
    vec_push(&l->info->units, (struct unit){.root = index, .version = header->version});
    l->base_vaddr = 0;
    dwarf_hasattr(die, DW_AT_str_offsets_base, &l->has_base.strings, NULL);
    dwarf_hasattr(die, DW_AT_addr_base, &l->has_base.addresses, NULL);
    dwarf_hasattr(die, DW_AT_rnglists_base, &l->has_base.ranges, NULL);
    dwarf_hasattr(die, DW_AT_loclists_base, &l->has_base.locations, NULL);
    if (load_tree(l, die, 0, 0) && has_bytes_left(l, die))
        flag_unreadable(l, "the tree ends, but its unit goes on");
    dwarf_dealloc_die(die);
    if (index == l->info->entries.count) {
        l->info->units.count--;
        return;
    }
    const struct info_entry *root = info_entry(l->info, index);
    if (!root_suits(header, root->tag))
        flag_unit(l, "its root entry does not suit its type");
    else if (root->tag == DW_TAG_skeleton_unit && root->end > index + 1)
        flag_unit(l, "it is a skeleton, yet has children");
}

void load_units(struct loader *l, uint64_t section_off, uint64_t section_size, uint64_t start,
                uint64_t end)
{
    l->section_off = section_off;
    for (l->unit_off = section_off; l->unit_off < end; l->unit_off = l->unit_end) {
        struct unit_header header = {0};
        Dwarf_Unsigned length, type_off;
        Dwarf_Half offset_size, extension_size;
        Dwarf_Sig8 signature;
        int status = dwarf_next_cu_header_d(
            l->library.debug, !section_off, &length, &header.version, &header.abbreviations_off,
            &header.address_size, &offset_size, &extension_size, &signature, &type_off,
            &header.next_off, &header.type, &l->library.error);
        l->unit_end = section_off + header.next_off;
        if (status != DW_DLV_OK || header.next_off > section_size || l->unit_end <= l->unit_off) {
            const char *problem = status == DW_DLV_ERROR ? library_problem(&l->library)
                                                         : "its length does not fit the section";
            if (l->unit_off >= start)
                flag_unit(l, problem);
            return;
        }
        if (l->unit_off >= start)
            load_unit(l, &header);
    }
}
