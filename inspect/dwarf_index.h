/* dwarf_index.h: finds entries of a symbol file by their qualified names. For layout.c only.
 *
 * The file has no index of its own, so this reads one unit after another until a name turns up.
 * Entries are given by their offsets, and zero is none. A damaged unit is read as far as it goes.
 */
#pragma once

#include "base/map.h"
#include "image/dwarf_input.h"

/* Managed and native names are kept apart. */
struct name_space {
    VEC(Dwarf_Off) unread; /* units' roots; the last is read next */
    struct strmap types, typedefs, variables;
};

struct dwarf_index {
    struct image image;
    struct input input;
    struct arena arena;
    struct name_space managed, native;
    struct intmap units;       /* by root: the name space of each unit that has been read */
    struct intmap names;       /* of types and static members */
    struct intmap definitions; /* of static members, by their declarations */
    VEC(Dwarf_Off) types_with_statics;
};

/* The index must not be moved, and is safe to close while zeroed. */
bool index_open(struct dwarf_index *index, struct elf_file *file, struct error *err);
void index_close(struct dwarf_index *index);

/* Each function gives the offset of the entry that defines the name, never of a declaration. */
Dwarf_Off index_type(struct dwarf_index *index, struct name_space *space, const char *name);
Dwarf_Off index_type_or_typedef(struct dwarf_index *index, const char *native_name);
Dwarf_Off index_variable(struct dwarf_index *index, const char *native_name);

/* Reads the unit of this entry, so that `names` and `definitions` cover it. */
struct name_space *index_unit_of(struct dwarf_index *index, Dwarf_Die *die);
void index_all(struct dwarf_index *index, struct name_space *space);
