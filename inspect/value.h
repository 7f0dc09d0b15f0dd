/* value.h: typed data in a target: native structures, managed objects, strings and arrays.
 *
 * A value is a place and its type. One that is unknown, null or unreadable is absent: its layout is
 * NULL. Every function takes an absent value and gives one, so a chain needs one check at its end.
 * The memory may be garbage. facts.h finds the runtime's own types and fields on top of this. */
#pragma once

#include "clr/method_table.h"
#include "inspect/layout.h"
#include "inspect/target.h"

struct target_value {
    const struct layout *layout;
    uint64_t address;
};

/* Makes a value, which is absent if `layout` is NULL or `address` is zero. */
struct target_value value_at(const struct layout *layout, uint64_t address);
/* A C++ global, by its name as in layout.h. */
struct target_value value_global(struct target *target, const char *name);
/* A managed static field that is not per thread. It is absent until start-up has made its block. */
struct target_value value_static(struct target *target, const struct member *field);

/* A field, by a path such as "next.name". Pointers and references on the
 * way are followed, by their declared types; one at the end is not. */
struct target_value value_field(struct target *target, struct target_value value, const char *path);
/* What a pointer or reference leads to, by its declared type. Any other value is returned as is. */
struct target_value value_follow(struct target *target, struct target_value value);
/* The number of elements of a native or managed array, or of one that `array` refers to. */
bool value_length(struct target *target, struct target_value array, uint64_t *out)
    __attribute__((warn_unused_result));
/* An array's element, which is absent beyond the length. A native pointer is indexed as in C. */
struct target_value value_element(struct target *target, struct target_value array, uint64_t index);

/* Reads a number with its sign extended, a pointer, a reference, or a struct that only wraps one.
 * False, with `out` untouched, if the value is absent or its memory cannot be read. */
bool value_read(struct target *target, struct target_value value, uint64_t *out)
    __attribute__((warn_unused_result));

/* The address of an object's MethodTable, or zero if there is no readable object at `object`. */
uint64_t object_method_table(struct target *target, uint64_t object);
/* Copies the header of the MethodTable at `address`. */
bool method_table_read(struct target *target, uint64_t address, struct clr_method_table *out);
/* The MethodTable of the base class; zero for `object`, an array, or an unreadable MethodTable. */
uint64_t method_table_base(struct target *target, uint64_t address);
/* An element of an array of references. False beyond its length, or if `array` is null. */
bool object_array_element(struct target *target, uint64_t array, uint64_t index, uint64_t *out);
/* The C# name of the object's run-time type, or NULL if there is no object at this address. */
const char *object_type_name(struct target *target, uint64_t object, struct arena *arena);
/* Whether there is an object of this class, or of one derived from it, at this address. */
bool object_is_a(struct target *target, uint64_t object, const char *type);
/* The fields of objects with this MethodTable, or NULL. Those of a boxed struct count from the end
 * of the MethodTable pointer. A type that was built at run time has none. */
const struct layout *method_table_layout(struct target *target, uint64_t method_table);
