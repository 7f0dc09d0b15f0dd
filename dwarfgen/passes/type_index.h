/* type_index.h: finds the model's type for one that an assembly names.
 *
 * It has the types that the compiler described, and borrows their mangled names. Safe to release
 * while zeroed. */
#pragma once

#include "base/map.h"
#include "dwarfgen/model.h"

struct type_index {
    struct type *object;    /* or NULL */
    struct strmap classes;  /* by mangled name */
    struct strmap keywords; /* the base types, by their name in C# */
    struct intmap named;    /* classes and enums, by the address of the catalog's type */
};

void type_index_init(struct type_index *index, const struct model *model, struct catalog *catalog);
void type_index_deinit(struct type_index *index);
/* The type of a variable that is declared so, which for a class is a reference. NULL if `declared`
 * is NULL, or the DWARF has no such type. */
struct type *type_index_find(const struct type_index *index, struct model *model,
                             const struct managed_type *declared);
