/* value.h: typed data in a target: native structures, managed objects, strings and arrays.
 *
 * A value is a place and its type. One that is unknown, null or unreadable is absent: its layout is
 * NULL. Every function takes an absent value and gives one, so a chain needs one check at its end.
 * The memory may be garbage. */
#pragma once

#include "inspect/layout.h"
#include "inspect/target.h"

struct target_value {
    const struct layout *layout;
    uint64_t address;
};

/* Names are as in layout.h. */
struct target_value value_global(struct target *target, const char *name);
struct target_value value_native(struct target *target, const char *type, uint64_t address);
/* The object at `address`, taken to be of this class or one derived from it. */
struct target_value value_managed(struct target *target, const char *type, uint64_t address);
/* A static field that is not per thread. */
struct target_value value_static(struct target *target, const char *type, const char *field);

/* A field, by a path such as "m_pThreadStore.m_ThreadList.m_pHead". Pointers and references on the
 * way are followed, by their declared types; one at the end is not. */
struct target_value value_field(struct target *target, struct target_value value, const char *path);
/* What a pointer or reference leads to, by its declared type. Any other value is returned as is. */
struct target_value value_follow(struct target *target, struct target_value value);
/* The number of elements of a native or managed array, or of one that `array` refers to. */
uint64_t value_length(struct target *target, struct target_value array);
/* Absent beyond the length. A native pointer is indexed as in C. */
struct target_value value_element(struct target *target, struct target_value array, uint64_t index);

/* A number with its sign extended, a pointer, a reference, or a struct that only wraps one. */
bool value_read(struct target *target, struct target_value value, uint64_t *out);
/* The same for value_field(value, path), or for the value itself if `path` is "". Zero if absent.
 */
uint64_t value_number(struct target *target, struct target_value value, const char *path);

/* Without the bits that the GC borrows. Zero if it cannot be read. */
uint64_t object_method_table(struct target *target, uint64_t object);
/* The C# name of the object's run-time type, or NULL if there is no object at this address. */
const char *object_type_name(struct target *target, uint64_t object, struct arena *arena);
/* Whether there is an object of this class, or of one derived from it, at this address. */
bool object_is_a(struct target *target, uint64_t object, const char *type);
/* The fields of objects with this MethodTable, or NULL. Those of a boxed struct count from the end
 * of the MethodTable pointer. A type that was built at run time has none. */
const struct layout *method_table_layout(struct target *target, uint64_t method_table);

/* Longer strings are cut, and end in "...". */
enum { STRING_LENGTH_LIMIT = 16384 };

/* A string's text in UTF-8, or NULL if there is no string at this address. A zero character and a
 * lone surrogate become U+FFFD. */
const char *object_string(struct target *target, uint64_t object, struct arena *arena);
