/* demangle.h: takes the compiler's names for types, methods and stubs apart.
 *
 * The separator "__" may also stand inside a name, so each way to split is tried against the
 * definitions that exist. A name that can be read in two ways is not read at all. */
#pragma once

#include "metadata/mangler.h"
#include "metadata/type.h"

/* Starts as {.mangler = {.set = set}}. */
struct demangler {
    struct mangler mangler;
    struct intmap types; /* by mangled name */
    unsigned depth, steps;
};

/* Code that the compiler writes around a method or for a type. */
struct stub {
    const char *role;          /* "unbox" */
    struct ecma_method target; /* for a type, only the owner is set */
};

void demangler_deinit(struct demangler *d);
struct ecma_type *demangle_type(struct demangler *d, struct slice mangled);
/* `owner`, if it is known, settles where the type's name ends. */
bool demangle_method(struct demangler *d, struct slice symbol, const struct ecma_type *owner,
                     struct ecma_method *out);
bool demangle_stub(struct demangler *d, struct slice symbol, struct stub *out);
