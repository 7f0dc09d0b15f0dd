/* type.h: types and methods with their type arguments.
 *
 * Each type exists once in an assembly set, so equal types are equal pointers. A constructor that
 * is given a NULL gives NULL, as it does beyond the limits on nesting and on parts. */
#pragma once

#include "metadata/assembly_set.h"

enum { MAX_PARTS = 1024, MAX_RANK = 32 };

enum ecma_type_kind {
    ECMA_TYPE_NAMED,     /* a definition; its parts are its type arguments, if it is given any */
    ECMA_TYPE_PARAMETER, /* stands for an unknown argument; its definition is only a name */
    ECMA_TYPE_VECTOR,    /* T[] */
    ECMA_TYPE_ARRAY,     /* T[,]; the number is the rank */
    ECMA_TYPE_POINTER,
    ECMA_TYPE_BYREF,
    ECMA_TYPE_FUNCTION, /* the result, then the parameters; the number is the calling convention */
    ECMA_TYPE_LIST,     /* the type arguments of a method */
};

struct ecma_type {
    const char *brief, *path;     /* the speller's */
    struct managed_type *spelled; /* the speller's */
    uint32_t depth, count;
    /* From here on, the bytes identify the type. */
    enum ecma_type_kind kind;
    uint32_t number;
    struct definition *definition;
    struct ecma_type *parts[];
};

struct ecma_method {
    struct ecma_type *owner;
    uint32_t row;           /* in the MethodDef table of the owner's assembly */
    struct slice made_name; /* of a method that the compiler made, whose row is 0 */
    bool is_unexpected;     /* a made name, but none that a known compiler makes for the owner */
    struct ecma_type *arguments; /* a list, or NULL */
    bool unboxes;          /* not the method itself, but the way into it from a boxed struct */
    bool resumes;          /* not the method itself, but the way back into it after an await */
    bool is_async_variant; /* it takes a continuation, and returns what its task would hold */
};

typedef VEC(struct ecma_type *) type_stack;

struct ecma_type *type_named(struct assembly_set *set, struct definition *definition,
                             struct ecma_type *const *arguments, size_t count);
/* The type parameter in that row of GenericParam. */
struct ecma_type *type_parameter(struct assembly_set *set, struct ecma *ecma, uint32_t row);
struct ecma_type *type_compound(struct assembly_set *set, enum ecma_type_kind kind, uint32_t number,
                                struct ecma_type *const *parts, size_t count);
/* True if `type` is that type of the core library's namespace System, with any arguments. */
bool type_is_core(const struct ecma_type *type, const char *name);
/* True if `type` is __Canon, which in shared code stands for every class. */
bool type_is_canon(const struct ecma_type *type);
/* How many of a nested type's parameters repeat those of the types around it. */
uint32_t type_inherited_count(const struct ecma_type *type);
/* The type that `type` is nested in, with its share of the arguments; or NULL. */
struct ecma_type *type_enclosing(struct assembly_set *set, const struct ecma_type *type);

static inline struct assembly *method_assembly(const struct ecma_method *method)
{
    return method->owner->definition ? method->owner->definition->assembly : NULL;
}

/* The method's own type parameters, as rows of GenericParam. */
struct ecma_rows method_type_parameters(const struct ecma_method *method);
/* The method's name in the metadata, or the one that the compiler gave it. */
struct slice method_name(const struct ecma_method *method);
