/* type.h: types and methods with their type arguments.
 *
 * Each type exists once in a library, so equal types are equal pointers. A constructor that is
 * given a NULL gives NULL, as it does beyond the limits on nesting and on parts. */
#pragma once

#include "metadata/library.h"

enum { MAX_PARTS = 1024, MAX_RANK = 32 };

enum type_kind {
    TYPE_NAMED,     /* a definition; its parts are its type arguments, if it is given any */
    TYPE_PARAMETER, /* stands for an unknown argument; its definition is only a name */
    TYPE_VECTOR,    /* T[] */
    TYPE_ARRAY,     /* T[,]; the number is the rank */
    TYPE_POINTER,
    TYPE_BYREF,
    TYPE_FUNCTION, /* the result, then the parameters; the number is the calling convention */
    TYPE_LIST,     /* the type arguments of a method */
};

struct type {
    const char *brief, *path;     /* the speller's */
    struct managed_type *spelled; /* the speller's */
    uint32_t depth, count;
    /* From here on, the bytes identify the type. */
    enum type_kind kind;
    uint32_t number;
    struct definition *definition;
    struct type *parts[];
};

struct method {
    struct type *owner;
    uint32_t row;           /* in the MethodDef table of the owner's assembly */
    struct slice made_name; /* of a method that the compiler made, whose row is 0 */
    bool is_unexpected;     /* a made name, but none that a known compiler makes for the owner */
    struct type *arguments; /* a list, or NULL */
    bool unboxes;           /* not the method itself, but the way into it from a boxed struct */
};

typedef VEC(struct type *) type_stack;

struct type *type_named(struct library *library, struct definition *definition,
                        struct type *const *arguments, size_t count);
/* The type parameter in that row of GenericParam. */
struct type *type_parameter(struct library *library, struct ecma *ecma, uint32_t row);
struct type *type_compound(struct library *library, enum type_kind kind, uint32_t number,
                           struct type *const *parts, size_t count);
/* Whether it is that type of the core library's namespace System, with any arguments. */
bool type_is_core(const struct type *type, const char *name);
/* Whether it is __Canon, which in shared code stands for every class. */
bool type_is_canon(const struct type *type);
/* How many of a nested type's parameters repeat those of the types around it. */
uint32_t type_inherited_count(const struct type *type);
/* The type around it, with its share of the arguments; NULL if it is not nested. */
struct type *type_enclosing(struct library *library, const struct type *type);

static inline struct assembly *method_assembly(const struct method *method)
{
    return method->owner->definition ? method->owner->definition->assembly : NULL;
}

/* Its own type parameters, as rows of GenericParam. */
struct ecma_rows method_type_parameters(const struct method *method);
/* Its name in the metadata, or the one that the compiler gave it. */
struct slice method_name(const struct method *method);
