/* il.h: the few things in a method's IL that bear on its variables and lines. */
#pragma once

#include "base/cursor.h"

enum il_action {
    IL_STORE_LOCAL,
    IL_ADDRESS_LOCAL,
    IL_STORE_ARGUMENT, /* `this` is argument 0 */
    IL_ADDRESS_ARGUMENT,
    IL_RETURN,
    IL_CALL, /* `call`, `callvirt` or `newobj` */
};

struct il_use {
    enum il_action action;
    uint32_t index; /* of the local or argument; of a call, the method's token */
    uint32_t il_offset;
};

/* Steps to the next such instruction. False at the end, or with `failed` set on bad code. */
bool il_next_use(struct cursor *code, struct il_use *out);
