#include "metadata/awaits.h"

#include "base/search.h"
#include "base/text.h"

/* 54FD2AC5-E925-401A-9C2A-F94F171072F8 */
static const uint8_t AsyncMethodSteppingInformation[ECMA_GUID_SIZE] = {
    0xc5, 0x2a, 0xfd, 0x54, 0x25, 0xe9, 0x1a, 0x40, 0x9c, 0x2a, 0xf9, 0x4f, 0x17, 0x10, 0x72, 0xf8};

static bool is_async(struct definition *owner, uint32_t method)
{
    struct ecma *ecma = &owner->assembly->ecma;
    if (!text_equal(ecma_string(ecma, MethodDef_Name, method), "MoveNext"))
        return false;
    struct ecma_rows fields = ecma_list(ecma, TypeDef_FieldList, owner->row);
    for (uint32_t row = fields.first; row < fields.end; row++)
        if (text_equal(ecma_string(ecma, Field_Name, row), "<>t__builder"))
            return true;
    return false;
}

/* The C# compiler sets the state just before the place where the method yields:
 *
 *   ldarg.0; ldc.i4.N or ldc.i4.s N or ldc.i4 N; dup; stloc.0; stfld <>1__state */
static bool read_state(struct bytes il, uint32_t yield_offset, uint32_t *out)
{
    enum { LDARG_0 = 0x02, LDC_I4_0 = 0x16, LDC_I4_8 = 0x1e, LDC_I4_S = 0x1f, LDC_I4 = 0x20 };
    static const uint8_t store[] = {0x25, 0x0a, 0x7d}, operand_sizes[] = {4, 1, 0};
    for (size_t i = 0; i < COUNT_OF(operand_sizes); i++) {
        size_t size = operand_sizes[i];
        struct cursor code = cursor_at(il, (uint64_t)yield_offset - (2 + size + sizeof store + 4));
        unsigned receiver = cursor_u8(&code), load = cursor_u8(&code);
        *out = size ? (uint32_t)cursor_uint(&code, size) : load - LDC_I4_0;
        bool is_load =
            size ? load == (size == 4 ? LDC_I4 : LDC_I4_S) : load >= LDC_I4_0 && load <= LDC_I4_8;
        const uint8_t *rest = cursor_take(&code, sizeof store);
        if (rest && receiver == LDARG_0 && is_load && memcmp(rest, store, sizeof store) == 0)
            return true;
    }
    return false;
}

void awaits_read(struct source_reader *reader, struct definition *owner, struct pdb *pdb,
                 uint32_t method)
{
    struct method_source *source = &reader->source;
    source->is_async = is_async(owner, method);
    if (!source->is_async || !pdb)
        return;
    reader->awaits.count = 0;
    struct cursor steps =
        pdb_custom(pdb, token_make(TABLE_MethodDef, method), AsyncMethodSteppingInformation);
    cursor_u32(&steps); /* the offset of the catch handler */
    while (cursor_left(&steps)) {
        uint32_t yield_offset = cursor_u32(&steps), state;
        cursor_u32(&steps);         /* where it resumes */
        ecma_read_unsigned(&steps); /* and in which method */
        size_t after =
            first_index(i, source->point_count, source->points[i].il_offset > yield_offset);
        if (!steps.failed && after && read_state(source->il, yield_offset, &state))
            vec_push(&reader->awaits, (struct source_await){state, &source->points[after - 1]});
    }
    source->awaits = reader->awaits.items;
    source->await_count = reader->awaits.count;
}
