#include "dwarfgen/native/expression.h"

enum { DEPTH_LIMIT = 4 };

/* An operation's operands (DWARF 5, section 7.7.1), a letter each:
 *   1 2 4 8  that many bytes          n  a LEB128 number
 *   b  a block with a LEB128 length   c  a block with a one-byte length
 *   e  an expression, as a block      j  a jump's distance
 *   T U  an entry's offset in the unit, as LEB128 or four bytes    S  the same in the section */
static const char *const operands[256] = {
    [DW_OP_addr] = "8",
    [DW_OP_const1u] = "1",
    [DW_OP_const1s] = "1",
    [DW_OP_const2u] = "2",
    [DW_OP_const2s] = "2",
    [DW_OP_const4u] = "4",
    [DW_OP_const4s] = "4",
    [DW_OP_const8u] = "8",
    [DW_OP_const8s] = "8",
    [DW_OP_constu] = "n",
    [DW_OP_consts] = "n",
    [DW_OP_pick] = "1",
    [DW_OP_plus_uconst] = "n",
    [DW_OP_bra] = "j",
    [DW_OP_skip] = "j",
    [DW_OP_regx] = "n",
    [DW_OP_fbreg] = "n",
    [DW_OP_bregx] = "nn",
    [DW_OP_piece] = "n",
    [DW_OP_deref_size] = "1",
    [DW_OP_xderef_size] = "1",
    [DW_OP_call4] = "U",
    [DW_OP_call_ref] = "S",
    [DW_OP_bit_piece] = "nn",
    [DW_OP_implicit_value] = "b",
    [DW_OP_implicit_pointer] = "Sn",
    [DW_OP_addrx] = "n",
    [DW_OP_constx] = "n",
    [DW_OP_entry_value] = "e",
    [DW_OP_const_type] = "Tc",
    [DW_OP_regval_type] = "nT",
    [DW_OP_deref_type] = "1T",
    [DW_OP_xderef_type] = "1T",
    [DW_OP_convert] = "T",
    [DW_OP_reinterpret] = "T",
    [DW_OP_GNU_push_tls_address] = "",
    [DW_OP_GNU_uninit] = "",
    [DW_OP_GNU_implicit_pointer] = "Sn",
    [DW_OP_GNU_entry_value] = "e",
    [DW_OP_GNU_const_type] = "Tc",
    [DW_OP_GNU_regval_type] = "nT",
    [DW_OP_GNU_deref_type] = "1T",
    [DW_OP_GNU_convert] = "T",
    [DW_OP_GNU_reinterpret] = "T",
    [DW_OP_GNU_parameter_ref] = "U",
    [DW_OP_GNU_addr_index] = "n",
    [DW_OP_GNU_const_index] = "n",
    [DW_OP_GNU_variable_value] = "S",
};

struct copier {
    const struct tree *tree;
    const struct native_unit *unit;
    struct expression *out;
    bool has_jump;
};

static bool copy_operations(struct copier *copier, struct cursor *c, unsigned depth);

static const char *operands_of(uint8_t op)
{
    if (op >= DW_OP_breg0 && op <= DW_OP_breg31)
        return "n";
    if (operands[op])
        return operands[op];
    return op >= DW_OP_deref && op <= DW_OP_stack_value && op != DW_OP_call2 ? "" : NULL;
}

static bool copy_reference(struct copier *copier, struct cursor *c, char letter)
{
    struct buffer *b = &copier->out->bytes;
    uint64_t offset = letter == 'T' ? cursor_uleb(c) : cursor_u32(c);
    if (letter == 'T' && offset == 0) { /* the generic type */
        buffer_u8(b, 0);
        return true;
    }
    uint32_t node = tree_find(copier->tree, letter == 'S' ? offset : copier->unit->key + offset);
    struct patch patch = {.pos = (uint32_t)b->size, .label = node};
    patch.kind = letter == 'T'   ? PATCH_UNIT_ULEB
                 : letter == 'U' ? PATCH_UNIT_U32
                                 : PATCH_SECTION_U32;
    vec_push(&copier->out->patches, patch);
    buffer_uint(b, 0, PATCH_SIZE);
    return copier->tree->nodes.items[node].is_kept;
}

static bool copy_nested(struct copier *copier, struct cursor *c, unsigned depth)
{
    struct buffer *b = &copier->out->bytes;
    struct cursor inner = cursor_sub(c, cursor_uleb(c));
    buffer_u8(b, 0);
    size_t start = b->size;
    if (depth == DEPTH_LIMIT || !copy_operations(copier, &inner, depth + 1))
        return false;
    b->data[start - 1] = (uint8_t)(b->size - start);
    return b->size - start < 0x80;
}

static bool copy_operand(struct copier *copier, struct cursor *c, char letter, unsigned depth)
{
    size_t start = c->pos;
    switch (letter) {
    case 'T':
    case 'U':
    case 'S':
        return copy_reference(copier, c, letter);
    case 'e':
        return copy_nested(copier, c, depth);
    case 'n':
        cursor_uleb(c);
        break;
    case 'b':
    case 'c':
        cursor_take(c, letter == 'b' ? cursor_uleb(c) : cursor_u8(c));
        break;
    case 'j':
        copier->has_jump = true;
        cursor_u16(c);
        break;
    default:
        cursor_take(c, (uint64_t)(letter - '0'));
    }
    buffer_add(&copier->out->bytes, c->data + start, c->pos - start);
    return true;
}

static bool copy_operations(struct copier *copier, struct cursor *c, unsigned depth)
{
    while (cursor_left(c)) {
        uint8_t op = cursor_u8(c);
        const char *letters = operands_of(op);
        if (!letters)
            return false;
        buffer_u8(&copier->out->bytes, op);
        for (; *letters; letters++)
            if (!copy_operand(copier, c, *letters, depth))
                return false;
    }
    return !c->failed;
}

bool expression_carry(const struct tree *tree, const struct native_unit *unit, struct bytes input,
                      struct expression *out)
{
    struct copier copier = {tree, unit, out, false};
    struct cursor c = cursor_at(input, 0);
    expression_clear(out);
    if (!copy_operations(&copier, &c, 0) || out->bytes.size > UINT16_MAX)
        return false;
    return !copier.has_jump || out->bytes.size == input.size; /* else a jump would miss */
}
