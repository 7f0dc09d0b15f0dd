/* string_offsets.c: checks .debug_str_offsets, including the slots that no entry uses. */
#include "verifier/load/loader.h"

static const char section_name[] = ".debug_str_offsets";

static void check_offset(struct loader *l, struct bytes strings, uint64_t slot_off, uint64_t value)
{
    if (value >= strings.size || (value && strings.data[value - 1]))
        flag_named(l->audit, RULE_STRING_OFFSET_INVALID, section_name, 0,
                   "the slot at %#" PRIx64 " points %s", slot_off,
                   value >= strings.size ? "past the strings" : "into the middle of a string");
}

/* Returns what stopped it, or NULL. */
static const char *check_tables(struct loader *l, Dwarf_Str_Offsets_Table tables, uint64_t size)
{
    struct bytes strings = elf_file_data(l->audit->image->debug, ".debug_str");
    Dwarf_Error *error = &l->library.error;
    for (uint64_t end = 0; end < size;) {
        Dwarf_Unsigned length, header_off, slots_off, count, value;
        Dwarf_Half slot_size, version, padding;
        if (dwarf_next_str_offsets_table(tables, &length, &header_off, &slots_off, &slot_size,
                                         &version, &padding, &count, error) != DW_DLV_OK)
            return *error ? library_problem(&l->library) : "it ends with part of a table";
        if (version != 5 || slots_off > size || count > (size - slots_off) / slot_size)
            return "a table's version or length is wrong";
        for (uint64_t i = 0; i < count; i++) {
            if (dwarf_str_offsets_value_by_index(tables, i, &value, error) != DW_DLV_OK)
                return library_problem(&l->library);
            check_offset(l, strings, slots_off + i * slot_size, value);
        }
        end = slots_off + count * slot_size;
    }
    return NULL;
}

void load_string_offsets(struct loader *l)
{
    uint64_t size = elf_file_data(l->audit->image->debug, section_name).size;
    if (!size)
        return;
    Dwarf_Str_Offsets_Table tables;
    const char *problem;
    if (dwarf_open_str_offsets_table_access(l->library.debug, &tables, &l->library.error) ==
        DW_DLV_OK) {
        problem = check_tables(l, tables, size);
        dwarf_close_str_offsets_table_access(tables, NULL);
    } else {
        problem = library_problem(&l->library);
    }
    if (problem)
        flag_named(l->audit, RULE_STRING_OFFSET_INVALID, section_name, 0, "%s", problem);
}
