/* Opcodes and operands are in ECMA-335, partition III. */
#include "metadata/il.h"

#include "base/memory.h"

enum {
    STLOC_0 = 0x0a,
    STLOC_3 = 0x0d,
    LDARGA_S = 0x0f,
    STARG_S = 0x10,
    LDLOCA_S = 0x12,
    STLOC_S = 0x13,
    CALL = 0x28,
    RET = 0x2a,
    SWITCH = 0x45,
    CALLVIRT = 0x6f,
    NEWOBJ = 0x73,
    PREFIX = 0xfe,
    LDARGA = 0x10a,
    STARG = 0x10b,
    LDLOCA = 0x10d,
    STLOC = 0x10e, /* 0x100 stands for the prefix */
};

/* The opcodes that have an operand, other than `switch`. */
static const struct {
    uint16_t first, last;
    uint8_t size;
} operands[] = {
    {0x0e, 0x13, 1},   {0x1f, 0x1f, 1},   {0x20, 0x20, 4},   {0x21, 0x21, 8},   {0x22, 0x22, 4},
    {0x23, 0x23, 8},   {0x27, 0x29, 4},   {0x2b, 0x37, 1},   {0x38, 0x44, 4},   {0x6f, 0x75, 4},
    {0x79, 0x79, 4},   {0x7b, 0x81, 4},   {0x8c, 0x8d, 4},   {0x8f, 0x8f, 4},   {0xa3, 0xa5, 4},
    {0xc2, 0xc2, 4},   {0xc6, 0xc6, 4},   {0xd0, 0xd0, 4},   {0xdd, 0xdd, 4},   {0xde, 0xde, 1},
    {0x106, 0x107, 4}, {0x109, 0x10e, 2}, {0x112, 0x112, 1}, {0x115, 0x116, 4}, {0x119, 0x119, 1},
    {0x11c, 0x11c, 4},
};

static unsigned operand_size(unsigned opcode)
{
    for (size_t i = 0; i < COUNT_OF(operands) && operands[i].first <= opcode; i++)
        if (opcode <= operands[i].last)
            return operands[i].size;
    return 0;
}

bool il_next_use(struct cursor *code, struct il_use *out)
{
    while (cursor_left(code)) {
        out->il_offset = (uint32_t)code->pos;
        unsigned opcode = cursor_u8(code);
        if (opcode == PREFIX)
            opcode = 0x100 | cursor_u8(code);
        if (opcode == SWITCH)
            cursor_take(code, (uint64_t)cursor_u32(code) * 4);
        out->index = (uint32_t)cursor_uint(code, operand_size(opcode));

        if (opcode >= STLOC_0 && opcode <= STLOC_3) {
            out->index = opcode - STLOC_0;
            opcode = STLOC;
        }
        if (opcode == STLOC || opcode == STLOC_S)
            out->action = IL_STORE_LOCAL;
        else if (opcode == LDLOCA || opcode == LDLOCA_S)
            out->action = IL_ADDRESS_LOCAL;
        else if (opcode == STARG || opcode == STARG_S)
            out->action = IL_STORE_ARGUMENT;
        else if (opcode == LDARGA || opcode == LDARGA_S)
            out->action = IL_ADDRESS_ARGUMENT;
        else if (opcode == RET)
            out->action = IL_RETURN;
        else if (opcode == CALL || opcode == CALLVIRT || opcode == NEWOBJ)
            out->action = IL_CALL;
        else
            continue;
        return !code->failed;
    }
    return false;
}
