/* list_tables.c: the headers and indexes of .debug_rnglists and .debug_loclists.
 *
 * libdwarf follows an index's offsets without checking them, into whatever memory lies there. So it
 * is asked for a list only if the section passes here (DWARF 5, sections 7.28 and 7.29). */
#include "verifier/load/loader.h"

static bool is_sound(struct cursor *section)
{
    size_t offset_size;
    struct cursor table = read_contribution(section, &offset_size);
    unsigned version = cursor_u16(&table), address_size = cursor_u8(&table);
    unsigned segment_size = cursor_u8(&table);
    uint64_t count = cursor_u32(&table), size = cursor_left(&table);
    for (uint64_t i = 0; i < count && !table.failed; i++)
        if (cursor_uint(&table, offset_size) >= size)
            return false;
    return !table.failed && version == 5 && address_size == sizeof(uint64_t) && !segment_size;
}

bool check_list_tables(struct loader *l, const char *section_name, enum rule_id rule)
{
    struct cursor c = cursor_at(elf_file_data(l->audit->image->debug, section_name), 0);
    while (cursor_left(&c)) {
        size_t table_off = c.pos;
        if (!is_sound(&c)) {
            flag_named(l->audit, rule, section_name, 0,
                       "the table at %#zx has a damaged header or index", table_off);
            return false;
        }
    }
    return c.end != 0;
}
