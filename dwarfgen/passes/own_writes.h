/* own_writes.h: tells which writes to a register assign the variable that claims it.
 *
 * The register also serves other values, before and after. A write is the variable's own if it is
 * on a line where the IL assigns the variable, what it writes is still needed when the next
 * statement begins, and no other variable can have been meant. Without the IL, it must be the only
 * write in the method that outlasts its statement. */
#pragma once

#include "dwarfgen/passes/claims.h"

struct own_write {
    uint32_t claim, insn; /* indexes */
};

struct own_writes {
    struct own_write *items; /* by claim */
    size_t count, capacity;
};

void own_writes_find(struct method_work *w, const struct claim *claims, size_t count,
                     struct own_writes *out);
