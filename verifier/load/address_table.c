/* address_table.c: .debug_aranges, which tells readers the unit for an address. */
#include "verifier/load/loader.h"

static const char section_name[] = ".debug_aranges";

static void load_claim(struct loader *l, Dwarf_Arange arange)
{
    Dwarf_Unsigned segment, segment_size, length;
    Dwarf_Addr start;
    Dwarf_Off root_off;
    if (dwarf_get_arange_info_b(arange, &segment, &segment_size, &start, &length, &root_off,
                                &l->library.error) != DW_DLV_OK) {
        flag_named(l->audit, RULE_ADDRESS_TABLE_MISMATCH, section_name, 0, "%s",
                   library_problem(&l->library));
        return;
    }
    struct info_claim claim = {{start, start + length}, info_find(l->info, root_off)};
    if (!length)
        return;
    if (!claim.entry || info_entry(l->info, claim.entry)->parent)
        flag_named(l->audit, RULE_ADDRESS_TABLE_MISMATCH, section_name, start,
                   "no unit starts where the table says");
    else if (!audit_is_tombstone(l->audit, start))
        vec_push(&l->info->address_table, claim);
    else if (audit_minds_dead_code(l->audit, claim.extent))
        flag_named(l->audit, RULE_DEAD_CODE, section_name, 0, "it lists " EXTENT_FORMAT,
                   EXTENT_OF(claim.extent));
}

void load_address_table(struct loader *l)
{
    Dwarf_Debug debug = l->library.debug;
    Dwarf_Arange *aranges;
    Dwarf_Signed count;
    int status = dwarf_get_aranges(debug, &aranges, &count, &l->library.error);
    if (status == DW_DLV_ERROR)
        flag_named(l->audit, RULE_ADDRESS_TABLE_MISMATCH, section_name, 0, "%s",
                   library_problem(&l->library));
    if (status != DW_DLV_OK)
        return;
    for (Dwarf_Signed i = 0; i < count; i++) {
        load_claim(l, aranges[i]);
        dwarf_dealloc(debug, aranges[i], DW_DLA_ARANGE);
    }
    dwarf_dealloc(debug, aranges, DW_DLA_LIST);
}
