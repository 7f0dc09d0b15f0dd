/* library.h: the assemblies of one build, each opened when it is first needed.
 *
 * Lookups have no error to fill: the first failure is kept for `library_status`, and the lookup
 * gives NULL. Everything that they return lives until the library is closed.
 *
 * A referenced assembly may come from anywhere, so one that cannot be understood is no failure. It
 * costs its own names, or what its PDB would have given, and `library_warnings` says so. */
#pragma once

#include "metadata/assembly.h"
#include "metadata/builtin.h"

#define CORE_LIBRARY "System.Private.CoreLib"

/* A zeroed library is empty, and ready for use. */
struct library {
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
void library_add(struct library *library, const char *path, bool is_input);
void library_close(struct library *library);

void library_fail(struct library *library, const struct error *err);
bool library_status(const struct library *library, struct error *err);
/* Appends a line, in `arena`, for each problem with a referenced assembly. */
void library_warnings(const struct library *library, struct arena *arena, catalog_lines *out);
/* Whether nothing can be named without it: it is the program's own, or the core library. */
bool library_needs(const struct assembly *assembly);

/* Not opened; NULL if the build has none of that name. */
struct assembly *library_find(const struct library *library, const char *name);
/* False if it cannot be opened. */
bool library_load(struct library *library, struct assembly *assembly);
/* Open; NULL if the build has none of that name. */
struct assembly *library_assembly(struct library *library, const char *name);
/* NULL if the assembly has none. */
struct pdb *library_pdb(struct library *library, struct assembly *assembly);

/* What a row of TypeRef names, following forwarders. If no assembly defines it, the result is made
 * from the name. NULL only for damage. */
struct definition *library_resolve(struct library *library, struct assembly *from, uint32_t row);
/* Works without a core library too. */
struct definition *library_builtin(struct library *library, const struct builtin *builtin);
/* A definition that no assembly holds. Equal names give the same one. */
struct definition *library_make(struct library *library, const char *space, struct slice name);
