/* abbreviations.c: checks each abbreviation table once. libdwarf itself reads only what it needs.
 */
#include "verifier/load/loader.h"

/* Returns what went wrong, or NULL. `owners` has, for each attribute, the last abbreviation that
 * was seen to use it. */
static const char *check_attributes(struct library *library, Dwarf_Abbrev abbreviation,
                                    uint64_t count, uint64_t code, struct intmap *owners)
{
    for (uint64_t i = 0; i < count; i++) {
        Dwarf_Unsigned attribute, form;
        Dwarf_Signed constant;
        Dwarf_Off offset;
        const char *form_name;
        int status = dwarf_get_abbrev_entry_b(abbreviation, i, false, &attribute, &form, &constant,
                                              &offset, &library->error);
        if (status == DW_DLV_ERROR)
            return library_problem(library);
        if (status == DW_DLV_NO_ENTRY || (!attribute && !form))
            break;
        if (!attribute || attribute > DW_AT_hi_user || form > UINT16_MAX ||
            dwarf_get_FORM_name((unsigned)form, &form_name) != DW_DLV_OK)
            return "it has an impossible attribute or form";
        union map_value *owner = intmap_slot(owners, attribute);
        if (owner->number == code)
            return "it has an attribute twice";
        owner->number = code;
    }
    return NULL;
}

void load_abbreviations(struct loader *l, uint64_t table_off)
{
    if (intmap_slot(&l->checked_abbreviations, table_off)->number++)
        return;

    struct library *library = &l->library;
    struct intmap codes = {0}, owners = {0};
    const char *problem = NULL;
    Dwarf_Unsigned size, code = 1;
    for (uint64_t offset = table_off; code && !problem; offset += size) {
        Dwarf_Abbrev abbreviation;
        Dwarf_Unsigned count;
        Dwarf_Half tag = 0;
        if (dwarf_get_abbrev(library->debug, offset, &abbreviation, &size, &count,
                             &library->error) != DW_DLV_OK) {
            problem = library->error ? library_problem(library) : "the table has no end";
        } else {
            dwarf_get_abbrev_code(abbreviation, &code, NULL);
            dwarf_get_abbrev_tag(abbreviation, &tag, NULL);
            if (code && !tag)
                problem = "it has no tag";
            else if (intmap_slot(&codes, code)->number++)
                problem = "its code is used twice";
            else
                problem = check_attributes(library, abbreviation, count, code, &owners);
            dwarf_dealloc(library->debug, abbreviation, DW_DLA_ABBREV);
        }
        if (problem) {
            flag_named(l->audit, RULE_ABBREVIATION_INVALID, ".debug_abbrev", 0,
                       "the abbreviation at %#" PRIx64 ": %s", offset, problem);
            break;
        }
    }
    intmap_deinit(&codes);
    intmap_deinit(&owners);
}
