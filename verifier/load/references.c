/* references.c: turns the offsets in references into indexes, and checks what they lead to. */
#include "verifier/load/loader.h"

static bool is_type(unsigned tag)
{
    switch (tag) {
    case DW_TAG_array_type:
    case DW_TAG_atomic_type:
    case DW_TAG_base_type:
    case DW_TAG_class_type:
    case DW_TAG_coarray_type:
    case DW_TAG_const_type:
    case DW_TAG_dynamic_type:
    case DW_TAG_enumeration_type:
    case DW_TAG_file_type:
    case DW_TAG_immutable_type:
    case DW_TAG_interface_type:
    case DW_TAG_packed_type:
    case DW_TAG_pointer_type:
    case DW_TAG_ptr_to_member_type:
    case DW_TAG_reference_type:
    case DW_TAG_restrict_type:
    case DW_TAG_rvalue_reference_type:
    case DW_TAG_set_type:
    case DW_TAG_shared_type:
    case DW_TAG_string_type:
    case DW_TAG_structure_type:
    case DW_TAG_subrange_type:
    case DW_TAG_subroutine_type:
    case DW_TAG_template_alias:
    case DW_TAG_typedef:
    case DW_TAG_union_type:
    case DW_TAG_unspecified_type:
    case DW_TAG_volatile_type:
        return true;
    default:
        return false;
    }
}

static bool may_complete(unsigned tag, unsigned origin_tag)
{
    if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_GNU_call_site)
        return origin_tag == DW_TAG_subprogram;
    if (tag == DW_TAG_GNU_call_site_parameter)
        return origin_tag == DW_TAG_formal_parameter;
    return tag == origin_tag || (tag == DW_TAG_variable && origin_tag == DW_TAG_member);
}

/* The last child's sibling is the zero that ends the list. */
static bool is_next_sibling(const struct loader *l, const struct info_entry *from,
                            uint64_t target_off)
{
    const struct debug_info *info = l->info;
    bool is_last_entry = from->end == info->entries.count;
    if (!from->end || target_off <= info->offsets.items[from->end - 1])
        return false;
    if (!is_last_entry && from->parent && info_entry(info, from->end)->parent == from->parent)
        return target_off == info->offsets.items[from->end];
    struct bytes entries = elf_file_data(l->audit->image->debug, ".debug_info");
    return (is_last_entry || target_off < info->offsets.items[from->end]) &&
           (target_off >= entries.size || entries.data[target_off] == 0);
}

static void link_reference(struct loader *l, struct reference reference)
{
    struct info_entry *from = info_entry(l->info, reference.from);
    if (reference.attribute == DW_AT_sibling) {
        if (!is_next_sibling(l, from, reference.target_off))
            flag_entry(l->audit, RULE_REFERENCE_DANGLING, from, 0,
                       "DW_AT_sibling does not lead to what follows its children");
        return;
    }
    uint32_t target = info_find(l->info, reference.target_off);
    if (!target) {
        flag_entry(l->audit, RULE_REFERENCE_DANGLING, from, 0,
                   "%s leads to %#" PRIx64 ", where no entry starts",
                   attribute_name(reference.attribute), reference.target_off);
        return;
    }

    unsigned tag = info_entry(l->info, target)->tag;
    bool suits = true;
    switch (reference.attribute) {
    case DW_AT_type:
        suits = is_type(tag);
        from->type = suits ? target : 0;
        break;
    case DW_AT_specification:
    case DW_AT_abstract_origin:
        suits = may_complete(from->tag, tag);
        from->origin = suits ? target : 0;
        break;
    case DW_AT_call_origin: /* which may also be a variable that holds a pointer */
        from->origin = tag == DW_TAG_subprogram ? target : 0;
        break;
    case DW_AT_object_pointer:
        if (from->tag == DW_TAG_subprogram)
            from->object_pointer = target;
        break;
    case DW_AT_location:
        suits = tag == DW_TAG_base_type;
        break;
    default:
        break;
    }
    if (!suits)
        flag_entry(l->audit, RULE_REFERENCE_WRONG_KIND, from, 0, "%s of %s leads to %s",
                   attribute_name(reference.attribute), tag_name(from->tag), tag_name(tag));
}

void load_reference(struct loader *l, unsigned attribute, uint64_t target_off)
{
    struct reference reference = {info_index(l->info, loader_entry(l)), (uint16_t)attribute,
                                  target_off};
    if (target_off > *vec_last(&l->info->offsets) || target_off < l->unit_off)
        vec_push(&l->pending_references, reference);
    else
        link_reference(l, reference);
}

void load_references(struct loader *l)
{
    vec_each (reference, &l->pending_references)
        link_reference(l, *reference);
}
