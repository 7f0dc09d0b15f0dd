/* inlinees.c: the abstract entries of inlined methods, to which their copies refer.
 *
 * Each unit has its own, since gdb reads a unit for a breakpoint only if the name is in it. Their
 * form is the one that all readers show and find under the full name:
 *   - gdb 18 goes by the plain name, so that is the full one, and the entry lies in no class.
 *   - addr2line, and so perf, shows only a linkage name, so that is the full one too.
 *   - lldb finds a linkage name only if it differs from the plain name of the declaration.
 * An alias is one more abstract entry, with only a name.
 *
 * lldb indexes every copy as it starts, so a library's method gets nothing that only lldb needs. */
#include <dwarf.h>

#include "dwarfgen/write/unit.h"

/* The labels of its variables follow this one, and then those of its aliases. */
uint32_t unit_inlinee_label(struct unit_writer *u, const struct inlinee *inlinee)
{
    union map_value *slot = intmap_slot(&u->inlinee_labels, (uintptr_t)inlinee);
    if (!slot->number) {
        slot->number = unit_new_label(u);
        u->last_label += (uint32_t)(inlinee->variables.count + aliases_of(inlinee).count);
        vec_push(&u->inlinees, inlinee);
    }
    return (uint32_t)slot->number;
}

/* gdb takes all of a copy's variables from the abstract entry, but lldb only the parameters. */
void unit_write_copy_locals(struct unit_writer *u, const struct inlinee *inlinee)
{
    uint32_t label = unit_inlinee_label(u, inlinee) + 1;
    for (size_t i = inlinee->parameter_count; inlinee->is_own && i < inlinee->variables.count;
         i++) {
        die_open(&u->dies, DW_TAG_variable, NO_LABEL);
        die_reference(&u->dies, DW_AT_abstract_origin, label + (uint32_t)i);
        die_close(&u->dies);
    }
}

/* With an address but no length, such an entry takes breakpoints and never makes a frame. */
void unit_write_aliases(struct unit_writer *u, const struct inlinee *inlinee, uint64_t vaddr)
{
    uint32_t label = unit_inlinee_label(u, inlinee) + (uint32_t)inlinee->variables.count;
    for (size_t left = aliases_of(inlinee).count; left > 0; left--) {
        die_open(&u->dies, DW_TAG_inlined_subroutine, NO_LABEL);
        die_reference(&u->dies, DW_AT_abstract_origin, ++label);
        die_address(&u->dies, DW_AT_low_pc, vaddr);
        die_close(&u->dies);
    }
}

static void write_inlinee(struct unit_writer *u, const struct inlinee *inlinee)
{
    struct die_writer *w = &u->dies;
    uint32_t label = unit_inlinee_label(u, inlinee), declaration = unit_new_label(u);
    if (inlinee->is_own) {
        die_open(w, DW_TAG_subprogram, declaration);
        die_string(w, DW_AT_name, inlinee->identity->name);
        die_flag(w, DW_AT_declaration);
        die_close(w);
    }

    die_open(w, DW_TAG_subprogram, label);
    die_string(w, DW_AT_name, inlinee->identity->full_name);
    die_string(w, DW_AT_linkage_name, inlinee->identity->full_name);
    if (inlinee->is_own)
        die_reference(w, DW_AT_specification, declaration);
    die_unsigned(w, DW_AT_inline, DW_INL_inlined);
    if (inlinee->line) {
        die_unsigned(w, DW_AT_decl_file, unit_file_number(u, inlinee->file));
        die_unsigned(w, DW_AT_decl_line, inlinee->line);
    }
    if (inlinee->identity->is_stub)
        die_flag(w, DW_AT_artificial);
    for (size_t i = 0; i < inlinee->variables.count; i++) {
        die_open(w, i < inlinee->parameter_count ? DW_TAG_formal_parameter : DW_TAG_variable,
                 ++label);
        die_string(w, DW_AT_name, unit_value_name(inlinee->variables.items[i]));
        unit_type_attribute(u, u->model->absent_type);
        die_close(w);
    }
    die_close(w);

    struct aliases aliases = aliases_of(inlinee);
    for (size_t i = 0; i < aliases.count; i++) {
        u->text.size = 0;
        buffer_add(&u->text, aliases.items[i].text, aliases.items[i].size);
        die_open(w, DW_TAG_subprogram, ++label);
        die_passing_string(w, DW_AT_name, &u->text);
        die_unsigned(w, DW_AT_inline, DW_INL_inlined);
        die_close(w);
    }
}

void unit_write_inlinees(struct unit_writer *u)
{
    vec_each (inlinee, &u->inlinees)
        write_inlinee(u, *inlinee);
    u->inlinees.count = 0;
    intmap_deinit(&u->inlinee_labels);
}
