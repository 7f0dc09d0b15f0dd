/* fields.h: the name of the field that holds a reference. */
#pragma once

#include "inspect/heap/types.h"
#include "inspect/value.h"

/* A generic type that is built at run time is a copy of a template, such as List<T>, whose fields
 * it shares. This gives those fields, and NULL for any other type. */
const struct layout *fields_template_layout(struct target *target, uint64_t method_table);
/* The fields of objects with this MethodTable, also if it was built at run time. Where they are not
 * described, those of the nearest base class; NULL if there are none. */
const struct layout *fields_nearest_layout(struct target *target, uint64_t method_table);

/* Adds the way from an object to the reference at `offset`: ".Shipping.To", "[3].value". Where the
 * symbols do not tell, it ends in an offset: "[3]+0x8". */
void fields_name(struct target *target, const struct heap_type *type, uint64_t offset,
                 struct buffer *out);

/* The names of static fields. Safe to release while zeroed, and ready for use then. */
struct static_names {
    struct arena arena;
    struct intmap by_address, by_thread_slot, owners;
    struct target *target; /* once they are read */
};

/* The name of the static reference at `address`, such as "Shop.Order.All", or NULL. The first call
 * reads all statics. */
const char *static_name(struct static_names *names, struct target *target, uint64_t address);
/* As static_name, for the reference at `offset` in a thread's block of this number. */
const char *thread_static_name(struct static_names *names, struct target *target, uint64_t block,
                               uint64_t offset);
/* The mangled name of the type whose statics are in the object at `block`, or NULL. That is all
 * there is for a type that the compiler did not describe. */
const char *static_owner(struct static_names *names, struct target *target, uint64_t block);
void static_names_deinit(struct static_names *names);
