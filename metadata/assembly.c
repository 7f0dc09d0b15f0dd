#include "metadata/assembly.h"

struct definition *assembly_definition(struct assembly *assembly, uint32_t row)
{
    if (row && row <= ecma_row_count(&assembly->ecma, TABLE_TypeDef))
        return &assembly->definitions[row];
    assembly->ecma.damaged = true;
    return NULL;
}

static void read_definitions(struct assembly *assembly, struct arena *arena)
{
    struct ecma *ecma = &assembly->ecma;
    uint32_t count = ecma_row_count(ecma, TABLE_TypeDef);
    assembly->definitions = arena_array(arena, struct definition, count + 1);
    for (uint32_t row = 1; row <= count; row++)
        assembly->definitions[row] = (struct definition){
            .assembly = assembly,
            .row = row,
            .space = ecma_string(ecma, TypeDef_TypeNamespace, row),
            .name = ecma_string(ecma, TypeDef_TypeName, row),
        };

    for (uint32_t row = 1; row <= ecma_row_count(ecma, TABLE_NestedClass); row++) {
        struct definition *nested =
            assembly_definition(assembly, ecma_number(ecma, NestedClass_NestedClass, row));
        if (nested)
            nested->enclosing =
                assembly_definition(assembly, ecma_number(ecma, NestedClass_EnclosingClass, row));
    }

    for (uint32_t row = 1; row <= ecma_row_count(ecma, TABLE_GenericParam); row++) {
        uint32_t owner = ecma_token(ecma, GenericParam_Owner, row);
        struct definition *generic = token_table(owner) == TABLE_TypeDef
                                         ? assembly_definition(assembly, token_row(owner))
                                         : NULL;
        if (generic && generic->arity++ == 0)
            generic->first_parameter = row;
    }
}

static bool nesting_is_bounded(const struct assembly *assembly)
{
    for (uint32_t row = 1; row <= ecma_row_count(&assembly->ecma, TABLE_TypeDef); row++) {
        unsigned depth = 0;
        for (const struct definition *d = &assembly->definitions[row]; d; d = d->enclosing)
            if (++depth > MAX_NESTING)
                return false;
    }
    return true;
}

bool assembly_open(struct assembly *assembly, struct arena *arena, struct error *err)
{
    struct ecma *ecma = &assembly->ecma;
    if (!mapping_open(&assembly->file, assembly->path, err))
        return false;
    if (!pe_open(&assembly->pe, assembly->file.bytes, err) ||
        !ecma_open(ecma, assembly->pe.metadata, err))
        return fail_in(err, assembly->path);

    assembly->name = ecma_string(ecma, Assembly_Name, 1);
    read_definitions(assembly, arena);
    if (ecma->damaged)
        return fail(err, ERR_MALFORMED, "%s: its metadata is damaged", assembly->path);
    if (!nesting_is_bounded(assembly))
        return fail(err, ERR_UNSUPPORTED, "%s: types are nested more than %d deep", assembly->path,
                    MAX_NESTING);
    assembly->references =
        arena_array(arena, struct definition *, ecma_row_count(ecma, TABLE_TypeRef) + 1);
    assembly->is_overloaded = arena_array(arena, bool, ecma_row_count(ecma, TABLE_MethodDef) + 1);
    assembly->is_open = true;
    return true;
}

void assembly_close(struct assembly *assembly)
{
    if (assembly->is_open)
        for (uint32_t row = 1; row <= ecma_row_count(&assembly->ecma, TABLE_TypeDef); row++)
            intmap_deinit(&assembly->definitions[row].mangled_methods);
    intmap_deinit(&assembly->mangled_types);
    intmap_deinit(&assembly->by_name);
    pdb_close(&assembly->pdb);
    mapping_close(&assembly->file);
    assembly->is_open = false;
}

void assembly_evict(const struct assembly *assembly)
{
    mapping_evict(&assembly->file, assembly->file.bytes);
    mapping_evict(&assembly->pdb.file, assembly->pdb.file.bytes);
}

static uint64_t name_key(const struct definition *enclosing, const char *space, const char *name)
{
    return slice_key(slice_of(name), slice_key(slice_of(space), enclosing ? enclosing->row : 0));
}

/* A forwarded type's nested types go with it, so only the outermost are listed. */
static void index_names(struct assembly *assembly)
{
    struct ecma *ecma = &assembly->ecma;
    for (uint32_t row = 1; row <= ecma_row_count(ecma, TABLE_ExportedType); row++) {
        if (token_table(ecma_token(ecma, ExportedType_Implementation, row)) != TABLE_AssemblyRef)
            continue;
        uint64_t key = name_key(NULL, ecma_string(ecma, ExportedType_TypeNamespace, row),
                                ecma_string(ecma, ExportedType_TypeName, row));
        intmap_slot(&assembly->by_name, key)->number = token_make(TABLE_ExportedType, row);
    }
    for (uint32_t row = 1; row <= ecma_row_count(ecma, TABLE_TypeDef); row++) {
        const struct definition *d = &assembly->definitions[row];
        intmap_slot(&assembly->by_name, name_key(d->enclosing, d->space, d->name))->number =
            token_make(TABLE_TypeDef, row);
    }
}

uint32_t assembly_find(struct assembly *assembly, const struct definition *enclosing,
                       const char *space, const char *name)
{
    if (!assembly->by_name.count)
        index_names(assembly);
    return (uint32_t)intmap_get(&assembly->by_name, name_key(enclosing, space, name)).number;
}

/* Each build of an assembly has its own module id, which the compiler copies into the program's
 * reflection data if the program has any type of that assembly. */
bool assembly_is_recorded_in(struct assembly *assembly, struct bytes output)
{
    struct bytes id = ecma_guid(&assembly->ecma, Module_Mvid, 1);
    return id.size && output.size && memmem(output.data, output.size, id.data, id.size);
}
