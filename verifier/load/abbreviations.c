/* abbreviations.c: checks every abbreviation table. libdwarf itself reads only what it needs. */
#include "verifier/load/loader.h"

/* Codes and attributes, each with the number of the last table or abbreviation that had it. */
struct census {
    struct intmap codes, attributes;
    uint64_t table, abbreviation;
};

static bool is_repeated(struct intmap *seen, uint64_t key, uint64_t owner)
{
    union map_value *last = intmap_slot(seen, key);
    bool repeated = last->number == owner;
    last->number = owner;
    return repeated;
}

/* Each function here that returns text returns what went wrong, or NULL. */

static const char *check_attributes(struct dwarf_library *library, Dwarf_Abbrev abbreviation,
                                    uint64_t count, struct census *census)
{
    census->abbreviation++;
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
        if (is_repeated(&census->attributes, attribute, census->abbreviation))
            return "it has an attribute twice";
        if (attribute == DW_AT_sibling)
            library->abbreviations.data[offset] = HIDDEN_SIBLING;
    }
    return NULL;
}

/* A code of 0 ends a table. */
static const char *check_abbreviation(struct dwarf_library *library, uint64_t offset,
                                      struct census *census, Dwarf_Unsigned *size)
{
    Dwarf_Abbrev abbreviation;
    Dwarf_Unsigned count, code = 0;
    Dwarf_Half tag = 0;
    Dwarf_Signed has_children = 0;
    if (dwarf_get_abbrev(library->debug, offset, &abbreviation, size, &count, &library->error) !=
        DW_DLV_OK)
        return library_problem(library);
    dwarf_get_abbrev_code(abbreviation, &code, NULL);
    dwarf_get_abbrev_tag(abbreviation, &tag, NULL);
    dwarf_get_abbrev_children_flag(abbreviation, &has_children, NULL);

    const char *problem = NULL;
    if (!code)
        census->table++;
    else if (!tag)
        problem = "it has no tag";
    else if (has_children != DW_CHILDREN_no && has_children != DW_CHILDREN_yes)
        problem = "it says neither yes nor no to children";
    else if (is_repeated(&census->codes, code, census->table))
        problem = "its code is used twice";
    else if (offset + *size >= library->abbreviations.size)
        problem = "its table has no end";
    else
        problem = check_attributes(library, abbreviation, count, census);
    dwarf_dealloc(library->debug, abbreviation, DW_DLA_ABBREV);
    return problem;
}

void load_abbreviations(struct loader *l)
{
    struct census census = {.table = 1};
    Dwarf_Unsigned size = 0;
    for (uint64_t offset = 0; offset < l->library.abbreviations.size; offset += size) {
        const char *problem = check_abbreviation(&l->library, offset, &census, &size);
        if (problem) {
            flag_named(l->audit, RULE_ABBREVIATION_INVALID, ".debug_abbrev", 0,
                       "the abbreviation at %#" PRIx64 ": %s", offset, problem);
            break;
        }
    }
    intmap_deinit(&census.codes);
    intmap_deinit(&census.attributes);
}
