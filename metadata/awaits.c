#include "metadata/awaits.h"

#include "base/search.h"
#include "base/text.h"

/* 54FD2AC5-E925-401A-9C2A-F94F171072F8 */
static const uint8_t AsyncMethodSteppingInformation[ECMA_GUID_SIZE] = {
    0xc5, 0x2a, 0xfd, 0x54, 0x25, 0xe9, 0x1a, 0x40, 0x9c, 0x2a, 0xf9, 0x4f, 0x17, 0x10, 0x72, 0xf8};

enum { STFLD = 0x7d, TOKEN_SIZE = 4 };

/* Where the machine of an F# `task` keeps its state. */
#define FSHARP_STATE "ResumptionPoint"

static bool has_field(struct definition *owner, const char *name)
{
    struct ecma *ecma = &owner->assembly->ecma;
    struct ecma_rows fields = ecma_list(ecma, TypeDef_FieldList, owner->row);
    for (uint32_t at = fields.first; at < fields.end; at++) {
        uint32_t row = ecma_listed_row(ecma, TypeDef_FieldList, at);
        if (text_equal(ecma_string(ecma, Field_Name, row), name))
            return true;
    }
    return false;
}

/* Reads N from the code that ends at `end`:
 *
 *   ldarg.0; ldc.i4.N or ldc.i4.s N or ldc.i4 N; the bytes of `store`; the state field's token */
static bool read_state(struct bytes il, uint32_t end, struct bytes store, uint32_t *out)
{
    enum { LDARG_0 = 0x02, LDC_I4_0 = 0x16, LDC_I4_8 = 0x1e, LDC_I4_S = 0x1f, LDC_I4 = 0x20 };
    static const uint8_t operand_sizes[] = {4, 1, 0};
    for (size_t i = 0; i < COUNT_OF(operand_sizes); i++) {
        size_t size = operand_sizes[i];
        struct cursor code = cursor_at(il, (uint64_t)end - (2 + size + store.size + TOKEN_SIZE));
        unsigned receiver = cursor_u8(&code), load = cursor_u8(&code);
        *out = size ? (uint32_t)cursor_uint(&code, size) : load - LDC_I4_0;
        bool is_load =
            size ? load == (size == 4 ? LDC_I4 : LDC_I4_S) : load >= LDC_I4_0 && load <= LDC_I4_8;
        const uint8_t *rest = cursor_take(&code, store.size);
        if (rest && receiver == LDARG_0 && is_load && memcmp(rest, store.data, store.size) == 0)
            return true;
    }
    return false;
}

/* If the code before `il_offset` sets the state, the method waits in the statement that is there.
 */
static void add_await(struct source_reader *reader, uint32_t il_offset, struct bytes store)
{
    const struct method_source *source = &reader->source;
    size_t after = first_index(i, source->point_count, source->points[i].il_offset > il_offset);
    uint32_t state;
    if (after && read_state(source->il, il_offset, store, &state))
        vec_push(&reader->awaits, (struct source_await){state, (uint32_t)after - 1});
}

/* The PDB says where the method yields, and it sets its state just before. */
static void read_csharp(struct source_reader *reader, struct pdb *pdb, uint32_t method)
{
    static const uint8_t store[] = {0x25 /* dup */, 0x0a /* stloc.0 */, STFLD};
    struct cursor steps =
        pdb_custom(pdb, token_make(TABLE_MethodDef, method), AsyncMethodSteppingInformation);
    cursor_u32(&steps); /* the offset of the catch handler */
    while (cursor_left(&steps)) {
        uint32_t yield_offset = cursor_u32(&steps);
        cursor_u32(&steps);         /* where it resumes */
        ecma_read_unsigned(&steps); /* and in which method */
        if (!steps.failed)
            add_await(reader, yield_offset, (struct bytes){store, sizeof store});
    }
}

/* A generic type refers to its own fields as it does to others'. `token` may be any number. */
static bool is_fsharp_state(struct ecma *ecma, uint32_t token)
{
    enum ecma_table table = token_table(token);
    uint32_t row = token_row(token);
    return (table == TABLE_Field || table == TABLE_MemberRef) && row &&
           row <= ecma_row_count(ecma, table) &&
           text_equal(ecma_string(ecma, table == TABLE_Field ? Field_Name : MemberRef_Name, row),
                      FSHARP_STATE);
}

/* F# tells the PDB nothing of this, so its stores of a state are looked for. */
static void read_fsharp(struct source_reader *reader, struct ecma *ecma)
{
    static const uint8_t store[] = {STFLD};
    struct cursor code = cursor_at(reader->source.il, 0);
    while (cursor_left(&code) > TOKEN_SIZE) {
        if (cursor_u8(&code) != STFLD)
            continue;
        struct cursor operand = code;
        if (is_fsharp_state(ecma, cursor_u32(&operand)))
            add_await(reader, (uint32_t)operand.pos, (struct bytes){store, sizeof store});
    }
}

void awaits_read(struct source_reader *reader, struct definition *owner, struct pdb *pdb,
                 uint32_t method)
{
    struct method_source *source = &reader->source;
    struct ecma *ecma = &owner->assembly->ecma;
    if (!text_equal(ecma_string(ecma, MethodDef_Name, method), "MoveNext"))
        return;
    bool is_csharp = has_field(owner, "<>t__builder");
    source->is_async = is_csharp || has_field(owner, FSHARP_STATE);
    if (!source->is_async || !pdb)
        return;
    reader->awaits.count = 0;
    if (is_csharp)
        read_csharp(reader, pdb, method);
    else
        read_fsharp(reader, ecma);
    source->awaits = reader->awaits.items;
    source->await_count = reader->awaits.count;
}
