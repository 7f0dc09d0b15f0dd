#include "metadata/source.h"

#include "metadata/awaits.h"
#include "metadata/generated.h"
#include "metadata/signature.h"

/* 6DA9A61E-F8C7-4874-BE62-68BC5630DF71 */
static const uint8_t StateMachineHoistedLocalScopes[ECMA_GUID_SIZE] = {
    0x1e, 0xa6, 0xa9, 0x6d, 0xc7, 0xf8, 0x74, 0x48, 0xbe, 0x62, 0x68, 0xbc, 0x56, 0x30, 0xdf, 0x71};

enum { HOISTED_SCOPE_SIZE = 8 };

static void read_parameters(struct source_reader *reader, struct ecma *ecma, uint32_t method)
{
    struct cursor signature = ecma_blob(ecma, MethodDef_Signature, method);
    for (uint32_t left = signature_parameter_count(&signature); left; left--)
        vec_push(&reader->parameters, "");
    ecma->damaged |= signature.failed;

    struct ecma_rows rows = ecma_list(ecma, MethodDef_ParamList, method);
    for (uint32_t at = rows.first; at < rows.end; at++) {
        uint32_t row = ecma_listed_row(ecma, MethodDef_ParamList, at);
        uint32_t sequence = ecma_number(ecma, Param_Sequence, row); /* 0 is the result */
        if (sequence && sequence <= reader->parameters.count)
            reader->parameters.items[sequence - 1] = ecma_string(ecma, Param_Name, row);
    }
}

/* The PDB lists scopes by index, and a field's name holds its local's name and that index plus 1.
 */
static void read_hoisted(struct source_reader *reader, struct assembly_set *set,
                         struct definition *owner, struct pdb *pdb, uint32_t method)
{
    if (generated_parse(slice_of(owner->name)).kind != GENERATED_STATE_MACHINE)
        return;
    struct cursor scopes =
        pdb_custom(pdb, token_make(TABLE_MethodDef, method), StateMachineHoistedLocalScopes);
    struct ecma *ecma = &owner->assembly->ecma;
    struct ecma_rows fields = ecma_list(ecma, TypeDef_FieldList, owner->row);
    for (uint32_t at = fields.first; at < fields.end && cursor_left(&scopes); at++) {
        uint32_t row = ecma_listed_row(ecma, TypeDef_FieldList, at);
        struct generated field = generated_parse(slice_of(ecma_string(ecma, Field_Name, row)));
        if (field.kind != GENERATED_HOISTED_LOCAL)
            continue;
        struct source_local local = {.is_hoisted = true};
        local.slot = (uint32_t)strtoul(field.detail.text, NULL, 10) - 1;
        struct cursor scope = scopes;
        cursor_take(&scope, (uint64_t)local.slot * HOISTED_SCOPE_SIZE);
        local.il_start = cursor_u32(&scope);
        local.il_end = local.il_start + cursor_u32(&scope);
        if (scope.failed || local.il_end == local.il_start)
            continue;
        local.name = arena_strndup(&set->arena, field.origin.text, field.origin.size);
        vec_push(&reader->locals, local);
    }
}

static void read_il(struct assembly *assembly, uint32_t method, struct method_source *out)
{
    uint32_t rva = ecma_number(&assembly->ecma, MethodDef_RVA, method);
    assembly->ecma.damaged |= rva && !pe_method_body(&assembly->pe, rva, &out->il);
    if (out->il.size)
        out->clauses = pe_method_clauses(&assembly->pe, rva);
}

static int compare_locals(const void *left, const void *right)
{
    const struct source_local *a = left, *b = right;
    if (a->is_hoisted != b->is_hoisted)
        return ORDER(a->is_hoisted, b->is_hoisted);
    if (a->slot != b->slot)
        return ORDER(a->slot, b->slot);
    return a->il_start != b->il_start ? ORDER(a->il_start, b->il_start) : strcmp(a->name, b->name);
}

const struct method_source *source_read(struct source_reader *reader, struct assembly_set *set,
                                        struct definition *owner, uint32_t method)
{
    struct assembly *assembly = owner->assembly;
    reader->parameters.count = reader->points.count = reader->locals.count = 0;
    read_parameters(reader, &assembly->ecma, method);

    struct pdb *pdb = assembly_set_pdb(set, assembly);
    if (pdb) {
        pdb_sequence_points(pdb, method, &reader->points);
        pdb_locals(pdb, method, &reader->locals);
        read_hoisted(reader, set, owner, pdb, method);
        vec_sort(&reader->locals, compare_locals);
    }
    reader->source = (struct method_source){
        .parameters = reader->parameters.items,
        .parameter_count = reader->parameters.count,
        .points = reader->points.items,
        .point_count = reader->points.count,
        .locals = reader->locals.items,
        .local_count = reader->locals.count,
    };
    if (pdb)
        read_il(assembly, method, &reader->source);
    awaits_read(reader, owner, pdb, method);
    bool is_sound = !set->failed && !assembly->ecma.damaged && !assembly->pdb.ecma.damaged;
    return is_sound ? &reader->source : NULL;
}

void source_reader_deinit(struct source_reader *reader)
{
    vec_deinit(&reader->parameters);
    vec_deinit(&reader->points);
    vec_deinit(&reader->locals);
    vec_deinit(&reader->awaits);
}
