/* catalog.h: what the build's inputs say about the compiler's mangled names.
 *
 * Every C# name that aotsym shows is made behind this header. Results are owned by the catalog and
 * live until it is closed; asking twice gives the same pointer. Assemblies and PDBs are opened
 * when first needed. One thread at a time may use a catalog. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"
#include "jit-recorder/record.h"
#include "metadata/il.h"
#include "metadata/slice.h"

struct catalog;
struct pdb;

typedef VEC(const char *) catalog_lines;

struct managed_type {
    const char *name;      /* within its namespace or enclosing type: "List<int>", "int[]" */
    const char *full_name; /* "System.Collections.Generic.List<int>"; no two types share one */
    const char *space;     /* the dotted namespace; "" if nested, global or spelled without one */
    const struct managed_type *enclosing; /* or NULL */
    const char *assembly;                 /* its simple name; "" if unknown */
};

/* Who else runs a method's code, because the compiler folded equal bodies into one. */
enum code_users {
    USERS_ONE,
    USERS_INSTANCES, /* the same method with other type arguments */
    USERS_METHODS,   /* other methods, which the end of its full name tells */
};

struct managed_method {
    const struct managed_type *owner; /* the type that holds the code; NULL for a free helper */
    const char *name;                 /* as a member of `owner`, without parameter types: "Add" */
    const char *full_name;            /* "Shop.Core.Order.Add", or "Shop.Core.Order.Add(int)" */
    /* Where the parts of `full_name` begin: "Order.Add(int)", "Add(int)" and "(int)". The last
     * is the name's length when the method is not overloaded. */
    uint32_t type_pos, member_pos, signature_pos;
    uint32_t arguments_pos; /* where a generic method's own "<int>" begins; zero in a library's */
    uint32_t mark_pos;      /* where " <shared with ...>" begins, or else the name's length */
    enum code_users users;
    const char *assembly; /* "" if unknown */
    bool is_stub;         /* made by the compiler, with no source */
    bool is_hidden;       /* a logged trace may lack its frame, as with [StackTraceHidden] */
    /* Its code is runtime async: it takes a continuation before its declared parameters, and is
     * called again after each suspension, with that continuation and zeros for the arguments. */
    bool is_runtime_async;
};

/* A stretch of IL that the PDB ties to source. Hidden points are left out. */
struct sequence_point {
    uint32_t il_offset;
    uint32_t line;
    const char *document;
};

struct source_local {
    const char *name;
    uint32_t slot;             /* the IL local, or for a hoisted one its index */
    uint32_t il_start, il_end; /* its scope */
    bool is_hoisted;           /* lives in a field of the state machine */
};

/* Where an async method waits while its state machine has this state. */
struct source_await {
    uint32_t state;
    uint32_t point; /* index in `points` */
};

/* What the assembly and its PDB say about a method's body. Without a PDB only the parameters. */
struct method_source {
    const char **parameters; /* declared names, without `this`; "" where there is none */
    size_t parameter_count;
    const struct sequence_point *points; /* by IL offset */
    size_t point_count;
    const struct source_local *locals; /* IL locals by slot, then hoisted ones */
    size_t local_count;
    struct bytes il; /* empty without a PDB */
    struct il_clauses clauses;
    bool is_async; /* it is the MoveNext of an async method */
    const struct source_await *awaits;
    size_t await_count;
};

struct local_types {
    const struct managed_type **items; /* by IL slot */
    size_t count;
};

/* How far the users of folded code agree on the type of one of its variables. */
enum type_agreement {
    AGREE_FULLY,
    AGREE_ON_OUTLINE, /* they differ within it, as for `T[]`, `List<T>` or `ref T` */
    AGREE_ON_NOTHING,
};

/* A parameter, a local or a field of a state machine, under its name in the source. The result is
 * named "return". */
struct shared_variable {
    struct slice name;
    enum type_agreement agreement;
};

struct shared_variables {
    const struct shared_variable *items;
    size_t count;
};

/* The virtual methods of one name in a class, or the getter of a property. */
struct class_method {
    const char *name; /* as in the metadata: "get_Total" */
    bool is_virtual, is_override;
    bool returns_own_field; /* it is a getter that only loads the field behind its property */
};

/* What a class or struct declares. All instances of a generic one share this. */
struct class_members {
    struct class_method *items; /* by name */
    size_t count;
    bool is_interface;
    uint32_t inline_length; /* how often an inline array repeats its field; else 0 */
    uint32_t buffer_size;   /* of the struct behind a `fixed` buffer, in bytes; else 0 */
};

struct thread_static {
    const char *name;
    const struct managed_type *type; /* or NULL */
    bool is_reference;
};

struct thread_statics {
    const struct thread_static *items; /* in the order of their declarations */
    size_t count;
};

/* From this offset in the IL that the JIT got, up to the next point, the code has this line. */
struct recorded_point {
    uint32_t il_offset;
    uint32_t line;
    const char *document;
    bool starts_statement; /* else the compiler took the statement's start for dead, and cut it */
};

/* The lines of a method in the JIT's record. */
struct recorded_source {
    bool is_stub; /* the compiler made the method, so no stack shows it */
    const char *assembly;
    const struct recorded_point *points; /* none without a PDB, or if the body was replaced */
    size_t point_count;
};

/* What matters of a method when a call in the IL is looked for in the machine code. */
struct recorded_callee {
    uint64_t name; /* a hash, which is the same for a virtual method and what implements it */
    bool is_static, has_il;
    bool is_virtual; /* and not final */
};

/* `rsp_path` is the compiler's response file. With NULL, or when the build wrote no `.mstat`, the
 * catalog knows less, and `catalog_missing` says what. */
bool catalog_open(const char *rsp_path, struct catalog **out, struct error *err);
void catalog_close(struct catalog *catalog);
/* Hands back the memory under the input files, for when most lookups are done. Results stay valid,
 * and later lookups read what they need again. */
void catalog_evict(struct catalog *catalog);
/* One line on what is missing and how to get it, or NULL when nothing is. */
const char *catalog_missing(const struct catalog *catalog);
/* A hash of the inputs' contents, the same wherever the build folder is; 0 without inputs. */
uint64_t catalog_digest(const struct catalog *catalog);
/* Whether the assembly of this simple name was built with the program, as the project or a project
 * reference, and not taken from a NuGet package or the SDK. Any thread may ask at any time. */
bool catalog_is_own(const struct catalog *catalog, const char *assembly);
/* The simple names of the build's assemblies, the program's first; NULL after the last. */
const char *catalog_assembly(const struct catalog *catalog, size_t index);
/* What the projects ask to embed: "NAME.dll" for all of an assembly's source, or the path of a
 * source file. NULL after the last. */
const char *catalog_embed_request(const struct catalog *catalog, size_t index);
/* NULL if the assembly has none, and after a failure that `catalog_status` reports. */
struct pdb *catalog_pdb(struct catalog *catalog, const char *assembly);

struct code_symbol {
    const char *name;
    uint64_t size; /* with its funclets; 0 if unknown */
};

/* Fails with ERR_MISMATCH unless the inputs built the program whose managed functions these are. */
bool catalog_check(struct catalog *catalog, const struct code_symbol *symbols, size_t count,
                   struct error *err);
/* Fails with ERR_MISMATCH if the program's own assembly was published again after this binary was
 * linked, even when that changed only line numbers. `binary` is the whole file with the code. */
bool catalog_check_binary(struct catalog *catalog, struct bytes binary, struct error *err);
/* Fails if a lookup met an assembly that is missing or from another build, or found the program's
 * own assembly, the core library or their PDBs unusable. */
bool catalog_status(const struct catalog *catalog, struct error *err);
/* Appends a line, in `arena`, for each other assembly or PDB that a lookup could not use. */
void catalog_warnings(const struct catalog *catalog, struct arena *arena, catalog_lines *out);

/* Each gives NULL for what it cannot name with certainty. */
const struct managed_type *catalog_type(struct catalog *catalog, const char *mangled);
const struct managed_method *catalog_method(struct catalog *catalog, const char *symbol);
/* NULL for a stub, and where the assembly or its PDB is damaged. Valid until the next call. */
const struct method_source *catalog_source(struct catalog *catalog,
                                           const struct managed_method *method);
/* Empty but for a method of the user's own assemblies whose code no other method shares. */
struct local_types catalog_local_types(struct catalog *catalog,
                                       const struct managed_method *method);
/* Empty unless instances share the method's code. Valid until the next call. */
struct shared_variables catalog_shared_variables(struct catalog *catalog,
                                                 const struct managed_method *method);
/* Each takes a type's mangled name, and gives nothing for a type that it does not know. */
const struct class_members *catalog_members(struct catalog *catalog, const char *mangled);
struct thread_statics catalog_thread_statics(struct catalog *catalog, const char *mangled);

/* What the JIT recorded. NULL if the build has no record, or one that a warning refuses. */
const struct record *catalog_record(const struct catalog *catalog);
/* The rest need a record. This gives NULL for a stub, and for a method that the record lacks. */
const struct record_entry *catalog_record_entry(const struct managed_method *method);
/* How many of the first nodes of that entry hold for all users of the method's code; at least 1. */
uint32_t catalog_certain_nodes(const struct managed_method *method);
/* Valid until the next call. */
struct recorded_source catalog_recorded_source(struct catalog *catalog,
                                               const struct record_node *node);
/* Takes an index in the record's definitions. */
struct recorded_callee catalog_recorded_callee(struct catalog *catalog, uint32_t definition);
/* Names one of the record's methods; NULL for a stub. Code that `is_shared` among instances may
 * have other type arguments than were recorded, so its inlined methods are named without them. */
const struct managed_method *catalog_inlinee(struct catalog *catalog, uint32_t index,
                                             bool is_shared);
