#include "metadata/assembly_set.h"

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

void assembly_set_add(struct assembly_set *set, const char *path, bool is_input)
{
    const char *file = path_file_name(path), *dot = strrchr(file, '.');
    const char *name = arena_strndup(&set->arena, file, dot ? (size_t)(dot - file) : strlen(file));
    union map_value *slot = intmap_slot(&set->by_name, assembly_key(name));
    if (slot->pointer)
        return;
    struct assembly *assembly = slot->pointer = arena_new(&set->arena, struct assembly);
    assembly->path = path;
    assembly->name = name;
    assembly->is_input = is_input;
    vec_push(&set->assemblies, assembly);
}

void assembly_set_close(struct assembly_set *set)
{
    vec_each (assembly, &set->assemblies)
        assembly_close(*assembly);
    vec_deinit(&set->assemblies);
    intmap_deinit(&set->by_name);
    intmap_deinit(&set->made);
    strmap_deinit(&set->types);
    arena_deinit(&set->arena);
}

void assembly_set_fail(struct assembly_set *set, const struct error *err)
{
    if (!set->failed)
        set->failure = *err;
    set->failed = true;
}

bool assembly_set_needs(const struct assembly *assembly)
{
    return assembly->is_input || text_equal(assembly->name, CORE_LIBRARY);
}

void assembly_set_warnings(const struct assembly_set *set, struct arena *arena, catalog_lines *out)
{
    vec_each (item, &set->assemblies) {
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

bool assembly_set_status(const struct assembly_set *set, struct error *err)
{
    if (set->failed && set->failure.kind != ERR_MISMATCH) {
        *err = set->failure;
        return false;
    }
    /* Damage can look like a mismatch, and is the better explanation. */
    vec_each (item, &set->assemblies) {
        const struct assembly *assembly = *item;
        if (!assembly_set_needs(assembly))
            continue;
        if (assembly->ecma.damaged)
            return fail(err, ERR_MALFORMED, "%s: its metadata is damaged", assembly->path);
        if (assembly->pdb.ecma.damaged)
            return fail(err, ERR_MALFORMED, "%s: its debug data is damaged", assembly->pdb.path);
    }
    if (set->failed)
        *err = set->failure;
    return !set->failed;
}

static struct definition *find_builtin(struct assembly *core, const struct builtin *builtin)
{
    uint32_t token = assembly_find(core, NULL, "System", builtin->name);
    return token_table(token) == TABLE_TypeDef ? assembly_definition(core, token_row(token)) : NULL;
}

bool assembly_set_load(struct assembly_set *set, struct assembly *assembly)
{
    if (assembly->was_tried)
        return assembly->is_open;
    assembly->was_tried = true;
    struct error err;
    bool is_needed = assembly_set_needs(assembly);
    if (!assembly_open(assembly, &set->arena, &err)) {
        if (is_needed || err.kind == ERR_IO) { /* a missing file is a fault of the build folder */
            assembly_set_fail(set, &err);
        } else {
            assembly->names_problem = arena_strdup(&set->arena, err.text);
            set->has_unreadable = true;
        }
        return false;
    }
    for (size_t i = 0; i < BUILTIN_COUNT && text_equal(assembly->name, CORE_LIBRARY); i++) {
        set->builtins[i] = find_builtin(assembly, &builtins[i]);
        if (set->builtins[i])
            set->builtins[i]->builtin = &builtins[i];
    }
    return true;
}

struct assembly *assembly_set_find(const struct assembly_set *set, const char *name)
{
    return intmap_get(&set->by_name, assembly_key(name)).pointer;
}

struct assembly *assembly_set_assembly(struct assembly_set *set, const char *name)
{
    struct assembly *assembly = assembly_set_find(set, name);
    return assembly && assembly_set_load(set, assembly) ? assembly : NULL;
}

static void open_pdb(struct assembly_set *set, struct assembly *assembly)
{
    struct error err;
    if (!pdb_open(&assembly->pdb, &assembly->pe, assembly->path, &set->arena, &err)) {
        if (assembly_set_needs(assembly))
            assembly_set_fail(set, &err);
        else
            assembly->pdb_problem = arena_strdup(&set->arena, err.text);
        pdb_close(&assembly->pdb);
    }
    /* The program's own assembly lies where it was compiled, and so beside its PDB. */
    if (!assembly->pdb.path && !assembly->is_input)
        pdb_open_recorded(&assembly->pdb, &assembly->pe, &set->arena);
}

struct pdb *assembly_set_pdb(struct assembly_set *set, struct assembly *assembly)
{
    if (!assembly->pdb_was_tried)
        open_pdb(set, assembly);
    assembly->pdb_was_tried = true;
    return assembly->pdb.path ? &assembly->pdb : NULL;
}

struct definition *assembly_set_make(struct assembly_set *set, const char *space, struct slice name)
{
    union map_value *slot = intmap_slot(&set->made, slice_key(name, slice_key(slice_of(space), 0)));
    if (!slot->pointer) {
        struct definition *made = slot->pointer = arena_new(&set->arena, struct definition);
        made->space = space;
        made->name = arena_strndup(&set->arena, name.text, name.size);
    }
    return slot->pointer;
}

struct definition *assembly_set_builtin(struct assembly_set *set, const struct builtin *builtin)
{
    struct definition **known = &set->builtins[builtin - builtins];
    if (!*known)
        assembly_set_assembly(set, CORE_LIBRARY);
    if (!*known) {
        *known = assembly_set_make(set, "System", slice_of(builtin->name));
        (*known)->builtin = builtin;
    }
    return *known;
}

static struct assembly *referred_assembly(struct assembly_set *set, struct assembly *from,
                                          uint32_t token)
{
    return assembly_set_assembly(set, ecma_string(&from->ecma, AssemblyRef_Name, token_row(token)));
}

static struct definition *find_definition(struct assembly_set *set, struct assembly *home,
                                          const struct definition *enclosing, const char *space,
                                          const char *name)
{
    for (unsigned forwards = 0; home && forwards < MAX_FORWARDS; forwards++) {
        uint32_t token = assembly_find(home, enclosing, space, name);
        if (token_table(token) != TABLE_ExportedType)
            return token ? assembly_definition(home, token_row(token)) : NULL;
        token = ecma_token(&home->ecma, ExportedType_Implementation, token_row(token));
        home = referred_assembly(set, home, token);
    }
    return NULL;
}

static struct definition *resolve(struct assembly_set *set, struct assembly *from, uint32_t row,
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
        home = referred_assembly(set, from, scope);
    } else if (token_table(scope) == TABLE_TypeRef) {
        enclosing = resolve(set, from, token_row(scope), depth + 1);
        if (!enclosing)
            return NULL;
        home = enclosing->assembly;
    }
    const char *space = ecma_string(ecma, TypeRef_TypeNamespace, row);
    const char *name = ecma_string(ecma, TypeRef_TypeName, row);
    struct definition *found = find_definition(set, home, enclosing, space, name);
    return from->references[row] = found ? found : assembly_set_make(set, space, slice_of(name));
}

struct definition *assembly_set_resolve(struct assembly_set *set, struct assembly *from,
                                        uint32_t row)
{
    return resolve(set, from, row, 0);
}
