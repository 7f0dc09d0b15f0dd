/* mangler.h: replays how the compiler names the definitions of an assembly.
 *
 * The compiler turns every character but an ASCII letter or digit into '_', and numbers the names
 * that then clash, in the order of the metadata. That cannot be undone, but it can be done again.
 */
#pragma once

#include "base/buffer.h"
#include "metadata/assembly_set.h"

/* Starts as {.set = set}, once the set has all its assemblies. */
struct mangler {
    struct assembly_set *set;
    struct intmap by_prefix; /* assemblies */
    size_t longest_prefix;
    struct buffer name;
};

void mangler_deinit(struct mangler *mangler);
/* The definition with that mangled name; NULL if there is none, or more than one. */
struct definition *mangler_find_type(struct mangler *mangler, struct slice mangled);
/* The row of the method of `owner` with that mangled name, or 0. Also fills in which of the owner's
 * methods are overloaded. */
uint32_t mangler_find_method(struct mangler *mangler, struct definition *owner,
                             struct slice mangled);
