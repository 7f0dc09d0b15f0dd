/* attributes.c: checks the form and value of each attribute, and keeps those that rules need. */
#include "base/text.h"
#include "verifier/load/loader.h"

/* The classes of DWARF 5, section 7.5.5, as far as they matter here. */
enum form_class {
    CLASS_OTHER = 1 << 0,
    CLASS_ADDRESS = 1 << 1,
    CLASS_CONSTANT = 1 << 2,
    CLASS_EXPRESSION = 1 << 3,
    CLASS_FLAG = 1 << 4,
    CLASS_OFFSET = 1 << 5,
    CLASS_REFERENCE = 1 << 6,
    CLASS_STRING = 1 << 7,
    CLASS_ELSEWHERE = 1 << 8, /* a string or entry in a type unit or another file */
    CLASS_ANY = (1 << 9) - 1,
};

struct attribute {
    Dwarf_Attribute handle;
    Dwarf_Half name, form;
    enum form_class class;
    uint64_t number;
    char *text;
};

static enum form_class class_of(unsigned form)
{
    switch (form) {
    case DW_FORM_addr:
    case DW_FORM_addrx:
    case DW_FORM_addrx1 ... DW_FORM_addrx4:
    case DW_FORM_GNU_addr_index:
        return CLASS_ADDRESS;
    case DW_FORM_data1:
    case DW_FORM_data2:
    case DW_FORM_data4:
    case DW_FORM_data8:
    case DW_FORM_sdata:
    case DW_FORM_udata:
    case DW_FORM_implicit_const:
        return CLASS_CONSTANT;
    case DW_FORM_block:
    case DW_FORM_block1:
    case DW_FORM_block2:
    case DW_FORM_block4:
    case DW_FORM_exprloc:
        return CLASS_EXPRESSION;
    case DW_FORM_flag:
    case DW_FORM_flag_present:
        return CLASS_FLAG;
    case DW_FORM_sec_offset:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
        return CLASS_OFFSET;
    case DW_FORM_ref_addr ... DW_FORM_ref_udata:
        return CLASS_REFERENCE;
    case DW_FORM_string:
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strx:
    case DW_FORM_strx1 ... DW_FORM_strx4:
        return CLASS_STRING;
    case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
        return CLASS_ELSEWHERE;
    default:
        return CLASS_OTHER;
    }
}

static unsigned classes_for(unsigned attribute, unsigned version)
{
    unsigned offset = CLASS_OFFSET | (version < 4 ? CLASS_CONSTANT : 0);
    switch (attribute) {
    case DW_AT_name:
    case DW_AT_linkage_name:
    case DW_AT_producer:
    case DW_AT_comp_dir:
        return CLASS_STRING | CLASS_ELSEWHERE;
    case DW_AT_type:
    case DW_AT_specification:
    case DW_AT_abstract_origin:
    case DW_AT_object_pointer:
    case DW_AT_sibling:
        return CLASS_REFERENCE | CLASS_ELSEWHERE;
    case DW_AT_decl_file:
    case DW_AT_decl_line:
    case DW_AT_call_file:
    case DW_AT_call_line:
        return CLASS_CONSTANT;
    case DW_AT_low_pc:
        return CLASS_ADDRESS;
    case DW_AT_high_pc:
        return CLASS_ADDRESS | CLASS_CONSTANT;
    case DW_AT_ranges:
    case DW_AT_stmt_list:
        return offset;
    case DW_AT_location:
    case DW_AT_frame_base:
        return CLASS_EXPRESSION | offset;
    default:
        return CLASS_ANY;
    }
}

static int read_value(struct attribute *a, Dwarf_Error *error)
{
    Dwarf_Unsigned number = 0;
    Dwarf_Signed signed_number = 0;
    Dwarf_Bool flag = false;
    int status = DW_DLV_OK;
    if (a->class == CLASS_STRING)
        status = dwarf_formstring(a->handle, &a->text, error);
    else if (a->class == CLASS_ADDRESS)
        status = dwarf_formaddr(a->handle, &number, error);
    else if (a->class == CLASS_FLAG)
        status = dwarf_formflag(a->handle, &flag, error);
    else if (a->class == CLASS_REFERENCE || a->form == DW_FORM_sec_offset)
        status = dwarf_global_formref(a->handle, &number, error);
    else if (a->form == DW_FORM_sdata || a->form == DW_FORM_implicit_const)
        status = dwarf_formsdata(a->handle, &signed_number, error);
    else if (a->class == CLASS_CONSTANT)
        status = dwarf_formudata(a->handle, &number, error);
    a->number = number | (uint64_t)signed_number | (flag != 0);
    return status;
}

/* libdwarf guesses where the unit's part of a table starts if the unit does not say. */
static bool lacks_table(const struct loader *l, unsigned form)
{
    switch (form) {
    case DW_FORM_strx:
    case DW_FORM_strx1 ... DW_FORM_strx4:
        return !l->has_base.strings;
    case DW_FORM_addrx:
    case DW_FORM_addrx1 ... DW_FORM_addrx4:
        return !l->has_base.addresses;
    case DW_FORM_rnglistx:
        return !l->has_base.ranges;
    case DW_FORM_loclistx:
        return !l->has_base.locations;
    default:
        return false;
    }
}

static bool form_suits(const struct loader *l, const struct attribute *a)
{
    unsigned classes = classes_for(a->name, loader_unit(l)->version);
    bool is_position = classes == CLASS_CONSTANT; /* a file or line, which has no sign */
    return (a->class & classes) && !(is_position && a->form == DW_FORM_sdata) &&
           !lacks_table(l, a->form);
}

static bool read_attribute(struct loader *l, struct attribute *a)
{
    Dwarf_Error *error = &l->library.error;
    enum rule_id rule = RULE_ATTRIBUTE_INVALID;
    if (dwarf_whatattr(a->handle, &a->name, error) == DW_DLV_OK &&
        dwarf_whatform(a->handle, &a->form, error) == DW_DLV_OK) {
        a->name = a->name == HIDDEN_SIBLING ? DW_AT_sibling : a->name;
        a->class = class_of(a->form);
        if (!form_suits(l, a)) {
            flag_entry(l->audit, rule, loader_entry(l), 0, "%s cannot have the form %#x here",
                       attribute_name(a->name), a->form);
            return false;
        }
        if (read_value(a, error) == DW_DLV_OK)
            return a->class != CLASS_ELSEWHERE;
        if (a->class == CLASS_STRING)
            rule = RULE_STRING_INVALID;
        else if (a->class == CLASS_REFERENCE)
            rule = RULE_REFERENCE_DANGLING;
    }
    flag_entry(l->audit, rule, loader_entry(l), 0, "%s: %s", attribute_name(a->name),
               library_problem(&l->library));
    return false;
}

static void keep_reference(struct loader *l, const struct attribute *a)
{
    bool is_local = a->form != DW_FORM_ref_addr;
    uint64_t target_off = a->number + (is_local ? l->section_off : 0);
    if (is_local && (target_off < l->unit_off || target_off >= l->unit_end))
        flag_entry(l->audit, RULE_REFERENCE_DANGLING, loader_entry(l), 0, "%s leaves its unit",
                   attribute_name(a->name));
    else
        load_reference(l, a->name, target_off);
}

static void check_file_index(struct loader *l, const struct attribute *a)
{
    const struct info_line_table *table = &l->info->line_tables.items[loader_unit(l)->line_table];
    if (!table->is_unreadable && (a->number < table->first_file || a->number >= table->file_end))
        flag_entry(l->audit, RULE_FILE_INDEX_INVALID, loader_entry(l), 0,
                   "%s is %" PRIu64 ", but the line table has %" PRIu64 " files",
                   attribute_name(a->name), a->number, table->file_end - table->first_file);
}

/* Bounds count from 0 in every language that the rules on sizes were made for. */
static void keep_length(struct info_entry *entry, const struct attribute *a)
{
    if (entry->tag != DW_TAG_subrange_type)
        return;
    if (a->class == CLASS_CONSTANT) {
        entry->length = a->number + (a->name == DW_AT_upper_bound);
        entry->has_length = true;
    } else {
        entry->has_computed_length = true;
    }
}

static void keep_vaddr(struct info_entry *entry, uint64_t vaddr)
{
    entry->vaddr = vaddr;
    entry->has_vaddr = true;
}

static void keep_property(struct loader *l, const struct attribute *a)
{
    struct info_entry *entry = loader_entry(l);
    bool is_member = entry->tag == DW_TAG_member || entry->tag == DW_TAG_inheritance;
    bool is_sized = !is_member && entry->tag != DW_TAG_subprogram;
    switch (a->name) {
    case DW_AT_name:
        entry->name = entry->name ? entry->name : a->text;
        break;
    case DW_AT_linkage_name:
        if (entry->tag == DW_TAG_subprogram && loader_unit(l)->is_managed)
            entry->name = a->text;
        break;
    case DW_AT_producer:
        loader_unit(l)->is_managed =
            l->audit->findings->managed && text_after(a->text, "NetRuntime");
        loader_unit(l)->is_from_gcc = text_after(a->text, "GNU ");
        break;
    case DW_AT_language:
        loader_unit(l)->is_assembly = a->number == DW_LANG_Mips_Assembler;
        break;
    case DW_AT_byte_size:
        if (is_sized && a->class == CLASS_CONSTANT) {
            entry->size = a->number;
            entry->has_size = true;
        }
        break;
    case DW_AT_data_member_location:
        if (is_member && a->class == CLASS_CONSTANT) {
            entry->offset = a->number;
            entry->has_offset = true;
        }
        break;
    case DW_AT_count:
    case DW_AT_upper_bound:
        keep_length(entry, a);
        break;
    case DW_AT_encoding:
        entry->is_float = a->number == DW_ATE_float;
        break;
    case DW_AT_bit_size:
        entry->is_bit_field = true;
        break;
    case DW_AT_declaration:
        entry->is_declaration = a->number;
        break;
    case DW_AT_artificial:
        entry->is_artificial = a->number;
        break;
    case DW_AT_decl_file:
        entry->file = entry->has_call_file ? entry->file : (uint32_t)a->number;
        check_file_index(l, a);
        break;
    case DW_AT_decl_line:
        entry->line = entry->has_call_line ? entry->line : (uint32_t)a->number;
        break;
    case DW_AT_call_file:
        entry->file = (uint32_t)a->number;
        entry->has_call_file = true;
        check_file_index(l, a);
        break;
    case DW_AT_call_line:
        entry->line = (uint32_t)a->number;
        entry->has_call_line = true;
        break;
    case DW_AT_call_return_pc:
        if (entry->tag == DW_TAG_call_site)
            keep_vaddr(entry, a->number);
        break;
    case DW_AT_call_tail_call:
        entry->is_tail_call = a->number;
        break;
    case DW_AT_call_all_calls ... DW_AT_call_all_tail_calls:
    case DW_AT_GNU_all_tail_call_sites ... DW_AT_GNU_all_source_call_sites:
        entry->lists_calls = true;
        break;
    default:
        break;
    }
}

/* libdwarf takes a list in .debug_loc that has only its end for one that is missing. */
static bool is_empty_list(const struct loader *l, const struct attribute *location)
{
    if (location->class == CLASS_EXPRESSION || loader_unit(l)->version >= 5)
        return false;
    struct cursor list = cursor_at(l->debug_loc, location->number);
    uint64_t start = cursor_u64(&list), end = cursor_u64(&list);
    return !start && !end && !list.failed;
}

void load_attributes(struct loader *l, Dwarf_Die die)
{
    Dwarf_Attribute *handles;
    Dwarf_Signed count;
    int status = dwarf_attrlist(die, &handles, &count, &l->library.error);
    if (status == DW_DLV_ERROR)
        flag_entry(l->audit, RULE_ENTRY_UNREADABLE, loader_entry(l), 0, "%s",
                   library_problem(&l->library));
    if (status != DW_DLV_OK)
        return;

    /* These wait until the entry has its name, and until it is known whether it is dead. */
    struct extent_attributes extents = {0};
    struct attribute location = {0}, lines = {0};
    for (Dwarf_Signed i = 0; i < count; i++) {
        struct attribute a = {.handle = handles[i]};
        if (!read_attribute(l, &a))
            continue;
        if (a.class == CLASS_REFERENCE)
            keep_reference(l, &a);
        if (a.name == DW_AT_low_pc) {
            extents.low = a.number;
            extents.has_low = true;
        } else if (a.name == DW_AT_high_pc) {
            extents.high = a.number;
            extents.has_high = true;
            extents.high_is_length = a.class == CLASS_CONSTANT;
        } else if (a.name == DW_AT_ranges) {
            extents.list = a.handle;
        } else if (a.name == DW_AT_location || a.name == DW_AT_frame_base) {
            location = a;
        } else if (a.name == DW_AT_stmt_list) {
            lines = a;
        } else {
            keep_property(l, &a);
        }
    }
    if (extents.has_low && !extents.has_high && !extents.list &&
        loader_entry(l)->tag == DW_TAG_inlined_subroutine)
        keep_vaddr(loader_entry(l), extents.low);
    if (extents.has_low || extents.list)
        load_extents(l, die, &extents);
    if (location.handle && !loader_entry(l)->is_dead && !is_empty_list(l, &location))
        load_places(l, location.handle, location.class != CLASS_EXPRESSION);
    if (lines.handle)
        load_line_table(l, die, lines.number);

    for (Dwarf_Signed i = 0; i < count; i++)
        dwarf_dealloc_attribute(handles[i]);
    dwarf_dealloc(l->library.debug, handles, DW_DLA_LIST);
}
