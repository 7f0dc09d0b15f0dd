/* il.h: the few things in a method's IL that bear on its variables and lines. */
#pragma once

#include "base/cursor.h"

enum il_action {
    IL_OTHER,
    IL_STORE_LOCAL,
    IL_ADDRESS_LOCAL,
    IL_STORE_ARGUMENT, /* `this` is argument 0 */
    IL_ADDRESS_ARGUMENT,
    IL_RETURN,
    IL_CALL,     /* `call`, `callvirt`, `calli` or `newobj` */
    IL_FIELD,    /* reads, writes or takes the address of an instance field */
    IL_ACCESS,   /* reads or writes through another reference, which may be null */
    IL_ELEMENT,  /* of an array, whose index is checked */
    IL_ALLOCATE, /* `box` or `newarr` */
    IL_DIVIDE,
    IL_CHECKED, /* arithmetic that throws on overflow */
    IL_CAST,
    IL_HELPER, /* may need some other helper of the runtime, as a static does */
    IL_THROW,  /* or `rethrow` */
    IL_BRANCH, /* conditional */
    IL_JUMP,
    IL_LEAVE,
    IL_SWITCH,
    IL_END_HANDLER, /* `endfinally` or `endfilter` */
};

/* True if the next instruction can follow one with this action. */
static inline bool il_action_goes_on(enum il_action action)
{
    return action != IL_RETURN && action != IL_THROW && action != IL_JUMP && action != IL_LEAVE &&
           action != IL_END_HANDLER;
}

/* The opcodes that are told apart beyond their action. 0x100 stands for the prefix 0xfe. */
enum il_opcode {
    IL_OP_NOP = 0x00,
    IL_OP_LDARG_0 = 0x02,
    IL_OP_CALL = 0x28,
    IL_OP_CALLI = 0x29,
    IL_OP_CALLVIRT = 0x6f,
    IL_OP_LDSTR = 0x72,
    IL_OP_NEWOBJ = 0x73,
    IL_OP_LDFLD = 0x7b,
    IL_OP_LDFLDA = 0x7c,
    IL_OP_STFLD = 0x7d,
};

struct il_use {
    enum il_action action;
    /* The number of the local or argument, the token of the method or field, the offset that is
     * jumped to, or the number of cases in a switch. An offset may lie outside the code. */
    uint32_t index;
    uint32_t il_offset;
};

/* Reads one instruction. False at the end, or with `failed` set on bad code. */
bool il_next_instruction(struct cursor *code, struct il_use *out, unsigned *opcode);
/* Likewise, but passes over those whose action is IL_OTHER. */
bool il_next_use(struct cursor *code, struct il_use *out);
/* The offset that case `number` of a switch jumps to. */
uint32_t il_switch_target(struct bytes il, struct il_use use, uint32_t number);

/* The table of a method's exception handlers, as yet unread. */
struct il_clauses {
    struct cursor table;
    bool is_fat;
};

/* Each stretch of IL runs up to its end, and may lie outside the code. */
struct il_clause {
    uint32_t try_start, try_end, handler_start, handler_end;
    uint32_t filter_start; /* `handler_start` if there is no filter */
    bool is_finally;
};

/* Reads the next clause of the table. False at its end. */
bool il_next_clause(struct il_clauses *clauses, struct il_clause *out);
