/* places.c: an entry's location, whether one expression or a list of them. */
#include "verifier/load/loader.h"

/* Each function here that returns text returns what went wrong, or NULL. */

static struct info_operation normalized(uint8_t code, uint64_t first, uint64_t second)
{
    uint32_t reg = first > UINT32_MAX ? UINT32_MAX : (uint32_t)first;
    if (code >= DW_OP_reg0 && code <= DW_OP_reg31)
        return (struct info_operation){.code = DW_OP_regx, .reg = code - DW_OP_reg0};
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
        return (struct info_operation){(int64_t)first, code - DW_OP_breg0, DW_OP_bregx};
    if (code == DW_OP_regx || code == DW_OP_bregx)
        return (struct info_operation){code == DW_OP_bregx ? (int64_t)second : 0, reg, code};
    return (struct info_operation){.code = code, .operand = (int64_t)first};
}

/* The offset in its unit of the base type that an operation names, or 0. */
static uint64_t base_type_of(uint8_t code, uint64_t first, uint64_t second)
{
    switch (code) {
    case DW_OP_convert:
    case DW_OP_reinterpret:
    case DW_OP_const_type:
        return first;
    case DW_OP_regval_type:
    case DW_OP_deref_type:
        return second;
    default:
        return 0;
    }
}

static bool is_gcc_only(uint8_t code)
{
    return code >= DW_OP_lo_user && code != DW_OP_GNU_push_tls_address &&
           code != DW_OP_GNU_entry_value && code != DW_OP_GNU_addr_index &&
           code != DW_OP_GNU_const_index;
}

static const char *load_operations(struct loader *l, Dwarf_Locdesc_c expression, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        Dwarf_Small code;
        Dwarf_Unsigned first, second, third, branch_off;
        if (dwarf_get_location_op_value_c(expression, i, &code, &first, &second, &third,
                                          &branch_off, &l->library.error) != DW_DLV_OK)
            return library_problem(&l->library);
        if (is_gcc_only(code) && !loader_unit(l)->is_from_gcc)
            return "it has an operation of another compiler";
        uint64_t type_off = base_type_of(code, first, second);
        if (type_off)
            load_reference(l, DW_AT_location, l->unit_off + type_off);
        vec_push(&l->info->operations, normalized(code, first, second));
    }
    return NULL;
}

static const char *load_place(struct loader *l, Dwarf_Loc_Head_c head, uint64_t index, bool is_list)
{
    Dwarf_Small kind, source;
    Dwarf_Unsigned raw_start, raw_end, count, expression_off, entry_off;
    Dwarf_Addr start, end;
    Dwarf_Bool unresolved = false;
    Dwarf_Locdesc_c expression;
    if (dwarf_get_locdesc_entry_d(head, index, &kind, &raw_start, &raw_end, &unresolved, &start,
                                  &end, &count, &expression, &source, &expression_off, &entry_off,
                                  &l->library.error) != DW_DLV_OK)
        return library_problem(&l->library);
    if (is_list && unresolved)
        return "an address is not in .debug_addr";
    if (!is_list || kind == DW_LLE_default_location) {
        start = 0;
        end = UINT64_MAX;
    } else if (kind == DW_LLE_end_of_list || kind == DW_LLE_base_address ||
               kind == DW_LLE_base_addressx) {
        return NULL;
    }

    uint32_t first = (uint32_t)l->info->operations.count;
    const char *problem = load_operations(l, expression, count);
    if (problem)
        return problem;
    if (end < start)
        return "a range runs backwards";
    if (start < end)
        vec_push(&l->info->places, (struct info_place){{start, end}, {first, (uint32_t)count}});
    return NULL;
}

void load_places(struct loader *l, Dwarf_Attribute attribute, bool is_list)
{
    struct info_entry *entry = loader_entry(l);
    Dwarf_Loc_Head_c head = NULL;
    Dwarf_Unsigned count = 0;
    const char *problem = NULL;
    if (is_list && loader_unit(l)->version >= 5 && !l->has_location_lists) {
        problem = ".debug_loclists is missing or damaged";
    } else if (dwarf_get_loclist_c(attribute, &head, &count, &l->library.error) != DW_DLV_OK) {
        problem = library_problem(&l->library);
        head = NULL;
    }

    uint32_t first = (uint32_t)l->info->places.count;
    for (uint64_t i = 0; !problem && i < count; i++)
        problem = load_place(l, head, i, is_list);
    if (head)
        dwarf_dealloc_loc_head_c(head);
    if (problem) {
        flag_entry(l->audit, RULE_LOCATION_INVALID, entry, 0, "its location: %s", problem);
        l->info->places.count = first;
    }
    entry->places = (struct info_run){first, (uint32_t)l->info->places.count - first};
    entry->has_location_list = is_list;
}
