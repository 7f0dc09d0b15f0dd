/* library.h: the assemblies of one build, each opened when it is first needed.
 *
 * Lookups have no error to fill: the first failure is kept for `library_status`, and the lookup
 * gives NULL. Everything that they return lives until the library is closed. */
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
    bool failed;
    struct error failure;
};

/* Of two files with one name, the first counts. The path is borrowed. */
void library_add(struct library *library, const char *path, bool is_input);
void library_close(struct library *library);

void library_fail(struct library *library, const struct error *err);
bool library_status(const struct library *library, struct error *err);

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
