/* assembly_set.h: the assemblies of one build, each opened when it is first needed.
 *
 * Lookups have no error to fill: the first failure is kept for `assembly_set_status`, and the
 * lookup gives NULL. Everything that they return lives until the set is closed.
 *
 * A referenced assembly may come from anywhere, so one that cannot be understood is no failure. It
 * costs its own names, or what its PDB would have given, and `assembly_set_warnings` says so. */
#pragma once

#include "clr/builtin.h"
#include "metadata/assembly.h"

#define CORE_LIBRARY "System.Private.CoreLib"

/* A zeroed set is empty, and ready for use. */
struct assembly_set {
    struct arena arena;
    VEC(struct assembly *) assemblies;
    struct intmap by_name, made;
    struct definition *builtins[BUILTIN_COUNT];
    struct strmap types; /* see type.h */
    bool has_unreadable; /* some referenced assembly could not be opened */
    bool failed;
    struct error failure;
};

/* Of two files with one name, the first counts. The path is borrowed. */
void assembly_set_add(struct assembly_set *set, const char *path, bool is_input);
void assembly_set_close(struct assembly_set *set);

void assembly_set_fail(struct assembly_set *set, const struct error *err);
bool assembly_set_status(const struct assembly_set *set, struct error *err);
/* Appends a line, in `arena`, for each problem with a referenced assembly. */
void assembly_set_warnings(const struct assembly_set *set, struct arena *arena, catalog_lines *out);
/* True if nothing can be named without the assembly: it is the program's own, or the core library.
 */
bool assembly_set_needs(const struct assembly *assembly);

/* The assembly of this name, without opening it; NULL if the build has none. */
struct assembly *assembly_set_find(const struct assembly_set *set, const char *name);
/* Opens the assembly. False if it cannot be opened. */
bool assembly_set_load(struct assembly_set *set, struct assembly *assembly);
/* The assembly of this name, opened; NULL if the build has none. */
struct assembly *assembly_set_assembly(struct assembly_set *set, const char *name);
/* The assembly's PDB, or NULL if it has none. */
struct pdb *assembly_set_pdb(struct assembly_set *set, struct assembly *assembly);

/* What a row of TypeRef names, following forwarders. If no assembly defines it, the result is made
 * from the name. NULL only for damage. */
struct definition *assembly_set_resolve(struct assembly_set *set, struct assembly *from,
                                        uint32_t row);
/* Works without a core library too. */
struct definition *assembly_set_builtin(struct assembly_set *set, const struct builtin *builtin);
/* A definition that no assembly holds. Equal names give the same one. */
struct definition *assembly_set_make(struct assembly_set *set, const char *space,
                                     struct slice name);
