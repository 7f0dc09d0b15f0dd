/* loader.h: what the files of this folder share while they load one symbol file. */
#pragma once

#include "verifier/audit.h"
#include "verifier/load/library.h"

/* libdwarf follows DW_AT_sibling without a doubt, and so steps over damage that other readers fall
 * into. In its copy of the abbreviations that attribute gets this reserved code instead. */
enum { HIDDEN_SIBLING = 0x0e };

struct reference {
    uint32_t from;
    uint16_t attribute; /* DW_AT_location for the base type that an expression names */
    uint64_t target_off;
};

struct loader {
    struct audit *audit;
    struct debug_info *info;
    struct dwarf_library library;
    struct bytes debug_loc;
    bool has_range_lists, has_location_lists; /* those of DWARF 5, and sound */

    /* The unit being loaded, which is the last of `info->units`. */
    uint64_t section_off; /* what is added to its offsets: 0, or the size of .debug_info */
    uint64_t unit_off, unit_end;
    uint64_t base_vaddr;
    struct {
        Dwarf_Bool strings, addresses, ranges, locations;
    } has_base; /* whether it says where its part of each indexed table starts */

    VEC(struct reference) pending_references;

    struct intmap line_tables, owned_line_tables; /* by offset: the index; whether a unit owns it */
};

/* The attributes that together give an entry's extents. */
struct extent_attributes {
    uint64_t low, high;
    bool has_low, has_high, high_is_length;
    Dwarf_Attribute list; /* or NULL */
};

/* Each loads part of the last entry of `loader->info`, which `die` is. */
void load_attributes(struct loader *loader, Dwarf_Die die);
void load_extents(struct loader *loader, Dwarf_Die die, const struct extent_attributes *attributes);
void load_places(struct loader *loader, Dwarf_Attribute attribute, bool is_list);
void load_line_table(struct loader *loader, Dwarf_Die die, uint64_t table_off);

/* False, after a finding, if another unit than this table's owns what is at its offset. */
bool claim_line_table(struct loader *loader, uint32_t index);

/* Loads the units that start at `start` or later, and before `end`, of the section at
 * `section_off`. */
void load_units(struct loader *loader, uint64_t section_off, uint64_t section_size, uint64_t start,
                uint64_t end);
/* Moves over what `later` has loaded, which follows in the file. */
void loader_append(struct loader *loader, struct loader *later);

/* Puts the sequences in the order of their addresses, and the rows in that of the sequences. */
void sort_lines(struct debug_info *info);
/* What is wrong with the lengths in a table of .debug_line, or NULL. */
const char *line_framing_problem(struct bytes section, uint64_t table_off);

/* Links a reference from the last entry: at once if it leads back in its unit, else in
 * `load_references`. */
void load_reference(struct loader *loader, unsigned attribute, uint64_t target_off);
void load_references(struct loader *loader);

/* Each takes a whole section. The abbreviations come before any unit is read. */
void load_abbreviations(struct loader *loader);
/* Whether the section is there, and libdwarf may be asked for lists from it. */
bool check_list_tables(struct loader *loader, const char *section_name, enum rule_id rule);
void load_string_offsets(struct loader *loader);
void load_address_table(struct loader *loader);

/* Takes one table from a section of length-prefixed ones (DWARF 5, section 7.4). */
static inline struct cursor read_contribution(struct cursor *section, size_t *offset_size)
{
    uint64_t length = cursor_u32(section);
    *offset_size = length == UINT32_MAX ? sizeof(uint64_t) : sizeof(uint32_t);
    return cursor_sub(section, length == UINT32_MAX ? cursor_u64(section) : length);
}

static inline struct info_entry *loader_entry(const struct loader *loader)
{
    return vec_last(&loader->info->entries);
}

static inline struct unit *loader_unit(const struct loader *loader)
{
    return vec_last(&loader->info->units);
}

/* An attribute's or tag's name in the specification. */
const char *attribute_name(unsigned attribute);
const char *tag_name(unsigned tag);
