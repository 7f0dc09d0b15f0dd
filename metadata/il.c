/* Opcodes and operands are in ECMA-335, partition III. */
#include "metadata/il.h"

enum {
    STLOC_0 = 0x0a,
    STLOC_3 = 0x0d,
    SWITCH = 0x45,
    PREFIX = 0xfe,
    OPCODE_COUNT = 0x200,
    SWITCH_HEADER_SIZE = 5,
    TARGET_SIZE = 4,

    COR_ILEXCEPTION_CLAUSE_FILTER = 1,
    COR_ILEXCEPTION_CLAUSE_FINALLY = 2,
};

static const uint8_t operand_sizes[OPCODE_COUNT] = {
    [0x0e ... 0x13] = 1,
    [0x1f] = 1,
    [0x20] = 4,
    [0x21] = 8,
    [0x22] = 4,
    [0x23] = 8,
    [0x27 ... 0x29] = 4,
    [0x2b ... 0x37] = 1,
    [0x38 ... 0x45] = 4,
    [0x6f ... 0x75] = 4,
    [0x79] = 4,
    [0x7b ... 0x81] = 4,
    [0x8c ... 0x8d] = 4,
    [0x8f] = 4,
    [0xa3 ... 0xa5] = 4,
    [0xc2] = 4,
    [0xc6] = 4,
    [0xd0] = 4,
    [0xdd] = 4,
    [0xde] = 1,
    [0x106 ... 0x107] = 4,
    [0x109 ... 0x10e] = 2,
    [0x112] = 1,
    [0x115 ... 0x116] = 4,
    [0x119] = 1,
    [0x11c] = 4,
};

static const uint8_t actions[OPCODE_COUNT] = {
    [0x0a ... 0x0d] = IL_STORE_LOCAL, /* stloc.N */
    [0x0f] = IL_ADDRESS_ARGUMENT,     /* ldarga.s */
    [0x10] = IL_STORE_ARGUMENT,       /* starg.s */
    [0x12] = IL_ADDRESS_LOCAL,        /* ldloca.s */
    [0x13] = IL_STORE_LOCAL,          /* stloc.s */
    [0x28 ... 0x29] = IL_CALL,        /* call, calli */
    [0x2a] = IL_RETURN,               /* ret */
    [0x2b] = IL_JUMP,                 /* br.s */
    [0x2c ... 0x37] = IL_BRANCH,      /* brfalse.s to blt.un.s */
    [0x38] = IL_JUMP,                 /* br */
    [0x39 ... 0x44] = IL_BRANCH,      /* brfalse to blt.un */
    [0x45] = IL_SWITCH,               /* switch */
    [0x46 ... 0x57] = IL_ACCESS,      /* ldind, stind */
    [0x5b ... 0x5e] = IL_DIVIDE,      /* div, rem */
    [0x6f] = IL_CALL,                 /* callvirt */
    [0x70 ... 0x71] = IL_ACCESS,      /* cpobj, ldobj */
    [0x73] = IL_CALL,                 /* newobj */
    [0x74 ... 0x75] = IL_CAST,        /* castclass, isinst */
    [0x79] = IL_CAST,                 /* unbox */
    [0x7a] = IL_THROW,                /* throw */
    [0x7b ... 0x7d] = IL_FIELD,       /* ldfld, ldflda, stfld */
    [0x7e ... 0x80] = IL_HELPER,      /* statics */
    [0x81] = IL_ACCESS,               /* stobj */
    [0x82 ... 0x8b] = IL_CHECKED,     /* conv.ovf.un */
    [0x8c ... 0x8d] = IL_ALLOCATE,    /* box, newarr */
    [0x8e] = IL_ACCESS,               /* ldlen */
    [0x8f ... 0xa4] = IL_ELEMENT,     /* ldelema, ldelem, stelem */
    [0xa5] = IL_CAST,                 /* unbox.any */
    [0xb3 ... 0xba] = IL_CHECKED,     /* conv.ovf */
    [0xc2 ... 0xd0] = IL_HELPER,      /* typed references, ldtoken */
    [0xd4 ... 0xdb] = IL_CHECKED,     /* conv.ovf, add.ovf to sub.ovf.un */
    [0xdc] = IL_END_HANDLER,          /* endfinally */
    [0xdd ... 0xde] = IL_LEAVE,       /* leave, leave.s */
    [0xdf] = IL_ACCESS,               /* stind.i */
    [0x106 ... 0x107] = IL_HELPER,    /* ldftn, ldvirtftn */
    [0x10a] = IL_ADDRESS_ARGUMENT,    /* ldarga */
    [0x10b] = IL_STORE_ARGUMENT,      /* starg */
    [0x10d] = IL_ADDRESS_LOCAL,       /* ldloca */
    [0x10e] = IL_STORE_LOCAL,         /* stloc */
    [0x111] = IL_END_HANDLER,         /* endfilter */
    [0x115] = IL_HELPER,              /* initobj */
    [0x117 ... 0x118] = IL_ACCESS,    /* cpblk, initblk */
    [0x11a] = IL_THROW,               /* rethrow */
};

bool il_next_instruction(struct cursor *code, struct il_use *out, unsigned *opcode)
{
    if (!cursor_left(code))
        return false;
    out->il_offset = (uint32_t)code->pos;
    *opcode = cursor_u8(code);
    if (*opcode == PREFIX)
        *opcode = 0x100 | cursor_u8(code);
    unsigned size = operand_sizes[*opcode];
    out->index = (uint32_t)cursor_uint(code, size);
    out->action = actions[*opcode];

    if (*opcode == SWITCH)
        cursor_take(code, (uint64_t)out->index * TARGET_SIZE);
    else if (*opcode >= STLOC_0 && *opcode <= STLOC_3)
        out->index = *opcode - STLOC_0;
    else if (out->action == IL_BRANCH || out->action == IL_JUMP || out->action == IL_LEAVE)
        out->index = (uint32_t)code->pos + (size == 1 ? (uint32_t)(int8_t)out->index : out->index);
    return !code->failed;
}

bool il_next_use(struct cursor *code, struct il_use *out)
{
    for (unsigned opcode; il_next_instruction(code, out, &opcode);)
        if (out->action != IL_OTHER)
            return true;
    return false;
}

uint32_t il_switch_target(struct bytes il, struct il_use use, uint32_t number)
{
    uint32_t table = use.il_offset + SWITCH_HEADER_SIZE;
    struct cursor entry = cursor_at(il, table + (uint64_t)number * TARGET_SIZE);
    return table + use.index * TARGET_SIZE + cursor_u32(&entry);
}

/* Partition II, section 25.4.6. */
bool il_next_clause(struct il_clauses *clauses, struct il_clause *out)
{
    struct cursor *c = &clauses->table;
    unsigned wide = clauses->is_fat ? 4 : 2, narrow = clauses->is_fat ? 4 : 1;
    uint64_t flags = cursor_uint(c, wide);
    out->try_start = (uint32_t)cursor_uint(c, wide);
    out->try_end = out->try_start + (uint32_t)cursor_uint(c, narrow);
    out->handler_start = (uint32_t)cursor_uint(c, wide);
    out->handler_end = out->handler_start + (uint32_t)cursor_uint(c, narrow);
    uint32_t filter = cursor_u32(c);
    out->filter_start = flags & COR_ILEXCEPTION_CLAUSE_FILTER ? filter : out->handler_start;
    out->is_finally = flags & COR_ILEXCEPTION_CLAUSE_FINALLY;
    return !c->failed;
}
