/* assembly.h: one assembly on disk, with the types that it defines. */
#pragma once

#include "base/map.h"
#include "metadata/pdb.h"
#include "metadata/slice.h"

/* How deep types may lie in types, whether as members or as arguments. */
enum { MAX_NESTING = 100 };

/* A type as it is declared, without type arguments. */
struct definition {
    struct assembly *assembly; /* NULL for one that the compiler made up, or that is missing */
    uint32_t row;
    uint32_t arity, first_parameter; /* counts those of enclosing types; a row in GenericParam */
    const char *space, *name;        /* as in the metadata: "System", "Nullable`1" */
    struct definition *enclosing;
    const struct builtin *builtin; /* or NULL */

    struct intmap mangled_methods;          /* the mangler's */
    const char *full_prefix, *brief_prefix; /* the speller's */
};

/* Safe to close while zeroed. */
struct assembly {
    const char *path, *name;
    bool is_input, is_own; /* see rsp.h and origin.h */

    bool was_tried, is_open;
    struct mapping file;
    struct pe pe;
    struct ecma ecma;
    struct definition *definitions; /* by row */
    struct intmap by_name;          /* tokens in TypeDef and ExportedType */
    struct pdb pdb;
    bool pdb_was_tried;
    const char *names_problem, *pdb_problem; /* see assembly_set.h; NULL if there is none */
    bool was_vetted, is_confirmed;           /* see inputs.h */

    struct definition **references; /* the assembly set's, by row in TypeRef */
    struct intmap mangled_types;    /* the mangler's */
    bool *is_overloaded;            /* the mangler's, by row in MethodDef */
};

static inline struct definition *definition_outermost(struct definition *definition)
{
    while (definition->enclosing)
        definition = definition->enclosing;
    return definition;
}

/* Opens the file at `assembly->path`. Close it after a failure too. */
bool assembly_open(struct assembly *assembly, struct arena *arena, struct error *err);
void assembly_close(struct assembly *assembly);
/* Hands back the pages of its file and its PDB. They are read again if they are touched. */
void assembly_evict(const struct assembly *assembly);

/* The token of the definition or forwarder with that name, or 0. */
uint32_t assembly_find(struct assembly *assembly, const struct definition *enclosing,
                       const char *space, const char *name);
/* NULL, and the assembly is damaged, if there is no such row. */
struct definition *assembly_definition(struct assembly *assembly, uint32_t row);
/* Whether compiled code in `output` records this very build of the assembly. */
bool assembly_is_recorded_in(struct assembly *assembly, struct bytes output);
