/* expressions.c: reads the compiler's location expressions. */
#include "dwarfgen/read/reader.h"

static bool take_op(struct cursor *c, uint8_t op)
{
    if (!cursor_left(c) || c->data[c->pos] != op)
        return false;
    c->pos++;
    return true;
}

/* The compiler of .NET 11 writes the JIT's "ambient" stack pointer as the canonical frame address,
 * but its offsets still count from the former. It has no other use for that operation. */
static bool read_ambient_offset(struct cursor *c, int64_t *out)
{
    if (!take_op(c, DW_OP_consts))
        return true;
    *out = cursor_sleb(c);
    return take_op(c, DW_OP_plus);
}

static bool read_base(struct cursor *c, struct place *out, int64_t *offset)
{
    uint8_t op = cursor_u8(c);
    out->kind = PLACE_MEMORY;
    if (op == DW_OP_call_frame_cfa) {
        out->reg = BASE_AMBIENT_SP;
        return read_ambient_offset(c, offset);
    }
    bool in_register = op == DW_OP_regx || (op >= DW_OP_reg0 && op <= DW_OP_reg31);
    if (!in_register && op != DW_OP_bregx && (op < DW_OP_breg0 || op > DW_OP_breg31))
        return false;
    uint64_t reg = op == DW_OP_regx || op == DW_OP_bregx ? cursor_uleb(c)
                   : in_register                         ? (uint64_t)op - DW_OP_reg0
                                                         : (uint64_t)op - DW_OP_breg0;
    if (in_register)
        out->kind = PLACE_REGISTER;
    else
        *offset = cursor_sleb(c);
    out->reg = (uint8_t)reg;
    return reg < BASE_AMBIENT_SP;
}

static bool read_place(struct cursor *c, struct place *out)
{
    int64_t offset = 0;
    if (!read_base(c, out, &offset))
        return false;
    if (out->kind == PLACE_MEMORY && take_op(c, DW_OP_deref))
        out->kind = PLACE_INDIRECT;
    uint64_t size = take_op(c, DW_OP_piece) ? cursor_uleb(c) : 0;
    out->offset = (int32_t)offset;
    out->size = (uint8_t)size;
    return !c->failed && size <= UINT8_MAX && offset > -(1 << 30) && offset < 1 << 30;
}

bool read_location(struct bytes expression, struct location *out)
{
    struct cursor c = cursor_at(expression, 0);
    *out = (struct location){0};
    do {
        if (out->count == MOST_PIECES || !read_place(&c, &out->places[out->count++]))
            return false;
    } while (cursor_left(&c));
    return true;
}

bool read_storage(struct bytes expression, struct storage *out)
{
    struct cursor c = cursor_at(expression, 0);
    struct storage storage = {.kind = STORAGE_FIXED};
    if (!take_op(&c, DW_OP_addr))
        return false;
    storage.vaddr = cursor_u64(&c);
    while (take_op(&c, DW_OP_deref))
        storage.indirections++;
    if (take_op(&c, DW_OP_plus_uconst))
        storage.offset = (uint32_t)cursor_uleb(&c);
    if (c.failed || cursor_left(&c))
        return false;
    *out = storage;
    return true;
}
