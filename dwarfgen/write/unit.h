/* unit.h: what the parts of the managed writer share while they write one unit.
 *
 * A class is defined in one unit, its home, together with its methods. Other units declare it by
 * name and size. A debugger then reads only the units that it needs; with references between units
 * gdb would read nearly all of them. */
#pragma once

#include "dwarfgen/write/aliases.h"
#include "dwarfgen/write/dies.h"
#include "dwarfgen/write/managed.h"

#define UNIT_DIRECTORY "/_" /* as the compiler has it */

typedef VEC(struct method *) method_list;

struct unit_plan {
    const char *assembly;
    VEC(struct type *) types; /* those at home here */
    method_list methods;      /* with code, by address */
};

/* What the writer keeps about a type. */
struct type_state {
    uint32_t home; /* the number of its unit, from 1; zero if every user repeats it */
    method_list members;

    /* These hold only while `unit` is the open unit's number. */
    uint32_t unit, label;
    uint32_t length_label; /* of an array class and of its elements: the field that counts them */
    uint32_t first_static_label;
    struct type *first_child, *last_child, *next_sibling;
};

struct unit_writer {
    struct model *model;
    struct die_writer dies;
    struct managed_counts *counts;
    struct type_state *states; /* by type index */

    uint32_t unit, last_label;
    struct type_state top;      /* whose children are the unit's outermost types */
    struct intmap declarations; /* the label of each member, by the method's address in memory */
    struct intmap file_numbers; /* by index in model.files */
    VEC(uint32_t) files;
    struct expression expression;
    struct spans spans;
    struct buffer text;

    /* Those that the open unit has referred to, and their labels by their address in memory. */
    VEC(const struct inlinee *) inlinees;
    method_list callees;
    struct intmap inlinee_labels, callee_labels;

    copy_starts copy_starts; /* of the open method */
    struct intmap jumps;     /* by a method's address; see tail_calls.c */
};

static inline uint32_t unit_new_label(struct unit_writer *u)
{
    return ++u->last_label;
}

/* plan.c: sets each type's home and members, and returns the units in the order to write them. */
struct unit_plans {
    struct unit_plan *items;
    size_t count, capacity;
};
void units_plan(const struct model *model, struct type_state *states, struct unit_plans *out);

/* types.c */
/* Asks for a type in the open unit. All must be asked for before they are written. */
/* A variable's or field's name as it is written. gdb would show `signed` as `int`. */
const char *unit_value_name(const char *name);

void unit_need_type(struct unit_writer *u, struct type *type);
/* The same for a type at home here, with all that its definition mentions. */
void unit_need_definition(struct unit_writer *u, struct type *type);
void unit_write_types(struct unit_writer *u);
/* Adds DW_AT_type, unless the type is NULL or void. */
void unit_type_attribute(struct unit_writer *u, const struct type *type);
/* Brings some statics of a class that this unit defines into the open function's sight. */
void unit_import_statics(struct unit_writer *u, const struct type *type);
void unit_write_statics(struct unit_writer *u, const struct type *type);

/* methods.c */
void unit_need_signature(struct unit_writer *u, const struct method *method);
/* Adds DW_AT_linkage_name. */
void unit_linkage_name(struct unit_writer *u, const struct method *method);
void unit_write_declaration(struct unit_writer *u, const struct method *method);
void unit_write_method(struct unit_writer *u, const struct method *method);

/* copies.c */
/* Writes the copies, or their parts, that lie in `code`. */
void unit_write_copies(struct unit_writer *u, const struct method *method,
                       const struct spans *code);

/* inlinees.c */
uint32_t unit_inlinee_label(struct unit_writer *u, const struct inlinee *inlinee);
void unit_write_copy_locals(struct unit_writer *u, const struct inlinee *inlinee);
/* For a copy that starts at `vaddr`. */
void unit_write_aliases(struct unit_writer *u, const struct inlinee *inlinee, uint64_t vaddr);
/* Writes those that have got a label. */
void unit_write_inlinees(struct unit_writer *u);

/* tail_calls.c */
/* To be called once, before the first unit. */
void units_follow_jumps(struct unit_writer *u);
bool unit_has_call_sites(const struct unit_writer *u, const struct method *method,
                         const struct frame *frame);
void unit_write_call_sites(struct unit_writer *u, const struct method *method,
                           const struct frame *frame);
/* Declares the methods that the unit's call sites name. */
void unit_write_callees(struct unit_writer *u);

/* variables.c */
/* Adds the variable's DW_AT_location for one of the method's frames, if it has one there. */
void unit_variable_location(struct unit_writer *u, const struct method *method,
                            const struct frame *frame, const struct variable *variable);
/* Sets the unit's expression. */
void unit_storage_expression(struct unit_writer *u, const struct storage *storage);

/* lines.c */
uint32_t unit_file_number(struct unit_writer *u, uint32_t file);
/* Writes the unit's line table, after every file has got its number. */
void unit_write_lines(struct unit_writer *u, const char *unit_name, const method_list *methods);
