/* il.h: the few things in a method's IL that bear on its variables and lines. */
#pragma once

#include "base/cursor.h"

enum il_action {
    IL_STORE_LOCAL,
    IL_ADDRESS_LOCAL,
    IL_STORE_ARGUMENT, /* `this` is argument 0 */
    IL_ADDRESS_ARGUMENT,
    IL_RETURN,
    IL_CALL,   /* `call`, `callvirt`, `calli` or `newobj` */
    IL_HELPER, /* may need a helper of the runtime, as a cast or a range check does */
    IL_DIVIDE,
    IL_ACCESS, /* reads or writes through a reference, which may be null */
    IL_THROW,  /* or `rethrow` */
    IL_BRANCH, /* conditional */
    IL_JUMP,
    IL_LEAVE,
    IL_SWITCH,
    IL_END_HANDLER, /* `endfinally` or `endfilter` */
};

struct il_use {
    enum il_action action;
    /* The number of the local or argument, the token of the method called, the offset that is
     * jumped to, or the number of cases in a switch. An offset may lie outside the code.
     * For an access it is 1 if the reference is argument 0. */
    uint32_t index;
    uint32_t il_offset;
};

/* Steps to the next such instruction. False at the end, or with `failed` set on bad code. */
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
