#include "metadata/library.h"

#include <ctype.h>

#include "base/text.h"

enum { MAX_FORWARDS = 16 };

/* Assembly names are compared without regard to case. */
static uint64_t assembly_key(const char *name)
{
    char lower[256];
    size_t size = strnlen(name, sizeof lower);
    for (size_t i = 0; i < size; i++)
        lower[i] = (char)tolower((unsigned char)name[i]);
    return slice_key((struct slice){lower, size}, 0);
}

void library_add(struct library *library, const char *path, bool is_input)
{
    const char *file = path_file_name(path), *dot = strrchr(file, '.');
    const char *name =
        arena_strndup(&library->arena, file, dot ? (size_t)(dot - file) : strlen(file));
    union map_value *slot = intmap_slot(&library->by_name, assembly_key(name));
    if (slot->pointer)
        return;
    struct assembly *assembly = slot->pointer = arena_new(&library->arena, struct assembly);
    assembly->path = path;
    assembly->name = name;
    assembly->is_input = is_input;
    vec_push(&library->assemblies, assembly);
}

void library_close(struct library *library)
{
    vec_each (assembly, &library->assemblies)
        assembly_close(*assembly);
    vec_deinit(&library->assemblies);
    intmap_deinit(&library->by_name);
    intmap_deinit(&library->made);
    strmap_deinit(&library->types);
    arena_deinit(&library->arena);
}

void library_fail(struct library *library, const struct error *err)
{
    if (!library->failed)
        library->failure = *err;
    library->failed = true;
}

bool library_needs(const struct assembly *assembly)
{
    return assembly->is_input || text_equal(assembly->name, CORE_LIBRARY);
}

void library_warnings(const struct library *library, struct arena *arena, catalog_lines *out)
{
    vec_each (item, &library->assemblies) {
        const struct assembly *assembly = *item;
        const char *names = assembly->names_problem, *pdb = assembly->pdb_problem;
        if (!names && assembly->ecma.damaged)
            names = arena_printf(arena, "%s: its metadata is damaged", assembly->path);
        if (!pdb && assembly->pdb.ecma.damaged)
            pdb = arena_printf(arena, "%s: its debug data is damaged", assembly->pdb.path);
        if (names)
            vec_push(out, arena_printf(arena, "an assembly's names stay mangled: %s", names));
        if (pdb)
            vec_push(out, arena_printf(arena, "a PDB was passed over: %s", pdb));
    }
}

bool library_status(const struct library *library, struct error *err)
{
    if (library->failed && library->failure.kind != ERR_MISMATCH) {
        *err = library->failure;
        return false;
    }
    /* Damage can look like a mismatch, and is the better explanation. */
    vec_each (item, &library->assemblies) {
        const struct assembly *assembly = *item;
        if (!library_needs(assembly))
            continue;
        if (assembly->ecma.damaged)
            return fail(err, ERR_MALFORMED, "%s: its metadata is damaged", assembly->path);
        if (assembly->pdb.ecma.damaged)
            return fail(err, ERR_MALFORMED, "%s: its debug data is damaged", assembly->pdb.path);
    }
    if (library->failed)
        *err = library->failure;
    return !library->failed;
}

static struct definition *find_builtin(struct assembly *core, const struct builtin *builtin)
{
    uint32_t token = assembly_find(core, NULL, "System", builtin->name);
    return token_table(token) == TABLE_TypeDef ? assembly_definition(core, token_row(token)) : NULL;
}

bool library_load(struct library *library, struct assembly *assembly)
{
    if (assembly->was_tried)
        return assembly->is_open;
    assembly->was_tried = true;
    struct error err;
    bool is_needed = library_needs(assembly);
    if (!assembly_open(assembly, &library->arena, &err)) {
        if (is_needed || err.kind == ERR_IO) { /* a missing file is a fault of the build folder */
            library_fail(library, &err);
        } else {
            assembly->names_problem = arena_strdup(&library->arena, err.text);
            library->has_unreadable = true;
        }
        return false;
    }
    for (size_t i = 0; i < BUILTIN_COUNT && text_equal(assembly->name, CORE_LIBRARY); i++) {
        library->builtins[i] = find_builtin(assembly, &builtins[i]);
        if (library->builtins[i])
            library->builtins[i]->builtin = &builtins[i];
    }
    return true;
}

struct assembly *library_find(const struct library *library, const char *name)
{
    return intmap_get(&library->by_name, assembly_key(name)).pointer;
}

struct assembly *library_assembly(struct library *library, const char *name)
{
    struct assembly *assembly = library_find(library, name);
    return assembly && library_load(library, assembly) ? assembly : NULL;
}

static void open_pdb(struct library *library, struct assembly *assembly)
{
    struct error err;
    if (!pdb_open(&assembly->pdb, &assembly->pe, assembly->path, &library->arena, &err)) {
        if (library_needs(assembly))
            library_fail(library, &err);
        else
            assembly->pdb_problem = arena_strdup(&library->arena, err.text);
        pdb_close(&assembly->pdb);
    }
    /* The program's own assembly lies where it was compiled, and so beside its PDB. */
    if (!assembly->pdb.path && !assembly->is_input)
        pdb_open_recorded(&assembly->pdb, &assembly->pe, &library->arena);
}

struct pdb *library_pdb(struct library *library, struct assembly *assembly)
{
    if (!assembly->pdb_was_tried)
        open_pdb(library, assembly);
    assembly->pdb_was_tried = true;
    return assembly->pdb.path ? &assembly->pdb : NULL;
}

struct definition *library_make(struct library *library, const char *space, struct slice name)
{
    union map_value *slot =
        intmap_slot(&library->made, slice_key(name, slice_key(slice_of(space), 0)));
    if (!slot->pointer) {
        struct definition *made = slot->pointer = arena_new(&library->arena, struct definition);
        made->space = space;
        made->name = arena_strndup(&library->arena, name.text, name.size);
    }
    return slot->pointer;
}

struct definition *library_builtin(struct library *library, const struct builtin *builtin)
{
    struct definition **known = &library->builtins[builtin - builtins];
    if (!*known)
        library_assembly(library, CORE_LIBRARY);
    if (!*known) {
        *known = library_make(library, "System", slice_of(builtin->name));
        (*known)->builtin = builtin;
    }
    return *known;
}

static struct assembly *referred_assembly(struct library *library, struct assembly *from,
                                          uint32_t token)
{
    return library_assembly(library, ecma_string(&from->ecma, AssemblyRef_Name, token_row(token)));
}

static struct definition *find_definition(struct library *library, struct assembly *home,
                                          const struct definition *enclosing, const char *space,
                                          const char *name)
{
    for (unsigned forwards = 0; home && forwards < MAX_FORWARDS; forwards++) {
        uint32_t token = assembly_find(home, enclosing, space, name);
        if (token_table(token) != TABLE_ExportedType)
            return token ? assembly_definition(home, token_row(token)) : NULL;
        token = ecma_token(&home->ecma, ExportedType_Implementation, token_row(token));
        home = referred_assembly(library, home, token);
    }
    return NULL;
}

static struct definition *resolve(struct library *library, struct assembly *from, uint32_t row,
                                  unsigned depth)
{
    struct ecma *ecma = &from->ecma;
    if (!row || row > ecma_row_count(ecma, TABLE_TypeRef) || depth > MAX_NESTING) {
        ecma->damaged = true;
        return NULL;
    }
    if (from->references[row])
        return from->references[row];

    uint32_t scope = ecma_token(ecma, TypeRef_ResolutionScope, row);
    struct assembly *home = from;
    struct definition *enclosing = NULL;
    if (token_table(scope) == TABLE_AssemblyRef) {
        home = referred_assembly(library, from, scope);
    } else if (token_table(scope) == TABLE_TypeRef) {
        enclosing = resolve(library, from, token_row(scope), depth + 1);
        if (!enclosing)
            return NULL;
        home = enclosing->assembly;
    }
    const char *space = ecma_string(ecma, TypeRef_TypeNamespace, row);
    const char *name = ecma_string(ecma, TypeRef_TypeName, row);
    struct definition *found = find_definition(library, home, enclosing, space, name);
    return from->references[row] = found ? found : library_make(library, space, slice_of(name));
}

struct definition *library_resolve(struct library *library, struct assembly *from, uint32_t row)
{
    return resolve(library, from, row, 0);
}
