/* reader.h: what the parts of the model's reader share. */
#pragma once

#include "base/map.h"
#include "dwarfgen/model.h"
#include "image/dwarf_input.h"

struct reader {
    struct model *model;
    struct input input;
    struct error *err;
    Dwarf_Die root;
    uint64_t unit_off;
    Dwarf_Half version;
    struct bytes debug_loc, debug_loclists;

    /* By the offset of their entry in the unit. */
    struct intmap types, methods, statics;
    struct strmap classes; /* by name, which is all that ties a declaration to its definition */
    ARRAY(struct line_row) rows; /* all of them, by address */
    struct type *void_type;
    unsigned depth;
    struct kept_name {
        const char *original, *copy;
    } kept_names[4093]; /* by the original's address */
};

/* The attributes that the compiler uses. One that is absent has code zero. */
struct entry {
    int tag;
    uint64_t unit_off;
    const char *name, *linkage_name; /* "" if absent */
    Dwarf_Attribute type, specification, location, member_offset, size, encoding, value;
    Dwarf_Attribute low_pc, high_pc, upper_bound;
    bool is_declaration, is_artificial;
};

/* False if the entry is damaged, like the functions below. */
bool entry_read(struct reader *r, Dwarf_Die *die, struct entry *out);
/* A copy of the entry's name in the model, shared with its recent namesakes. */
const char *entry_keep_name(struct reader *r, const struct entry *entry);
/* A constant's bits, or a reference's offset in the unit; zero if the attribute is absent. */
uint64_t entry_number(Dwarf_Attribute *attribute);
bool reader_fail(struct reader *r, uint64_t unit_off, const char *problem);

/* Calls `visit` for each child of `parent`, until one call returns false. */
typedef bool child_visitor(struct reader *r, Dwarf_Die *die, struct entry *entry, void *context);
bool entry_children(struct reader *r, Dwarf_Die *parent, child_visitor *visit, void *context);

/* The type that an attribute refers to, or NULL if it refers to none. */
struct type *read_type(struct reader *r, Dwarf_Attribute *reference);
/* Takes in an entry under the root if it describes a type, with the methods that a class lists. */
bool read_type_definition(struct reader *r, Dwarf_Die *die, struct entry *entry);

bool read_method_declaration(struct reader *r, Dwarf_Die *die, struct entry *entry,
                             struct type *owner);
bool read_method_definition(struct reader *r, Dwarf_Die *die, struct entry *entry,
                            struct method *method);

bool read_lines(struct reader *r);
/* Each method gets the rows that lie in its code, and so no longer runs on in its neighbour's. */
void share_out_rows(struct reader *r);

/* These decode the few shapes of expression that the compiler writes. False for any other. */
bool read_location(struct bytes expression, struct location *out);
bool read_storage(struct bytes expression, struct storage *out);
