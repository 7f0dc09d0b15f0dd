/* claims.h: finds where the machine code bears out that a location holds a variable.
 *
 * A claim starts where the value is known to be there: at a parameter's entry, within a range that
 * the JIT reported, or after a write that must be the variable's own. It holds from there on every
 * way until something else is written. Two things end it sooner:
 *   - A variable that is assigned more than once holds only while the code will still read it.
 * After that, the JIT drops its assignments, and the old value would stay.
 *   - A reference that the code will not read again is lost at the next call. The collector no
 *     longer updates it, and may move the object. */
#pragma once

#include "dwarfgen/passes/assignments.h"

struct claim {
    struct variable *variable;
    const struct assignments *assignments;
    struct location location;
    struct spans given;    /* where it is known to hold */
    bool arrives;          /* it holds when the method is entered */
    bool seeks_own_writes; /* because nothing says where its range was */
    bool may_change;
    ARRAY(struct located_span) recorded; /* of the one range whose bounds the compiler dropped */

    struct spans holds; /* the result */
};

void claims_settle(struct method_work *w, struct claim *claims, size_t count);

/* The registers whose values a location is, or counts from. */
register_set location_registers(enum arch arch, const struct location *location);
/* The offset from the body's CFA of what the instruction accesses in the method's frame, or
 * OFFSET_UNKNOWN. What a prologue stores there is zeroes and saved registers, and does not count.
 */
int64_t frame_offset(const struct method_work *w, const struct insn *insn);
