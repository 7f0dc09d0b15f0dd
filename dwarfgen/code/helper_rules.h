/* helper_rules.h: true unwind rules for the runtime's routines in assembly.
 *
 * Their own unwind data leaves out some pushes, and cannot say that a routine is entered without a
 * call, realigns or abandons the stack, or loads the frame pointer of the method that it serves. */
#pragma once

#include "image/image.h"
#include "stacks/name_table.h"

#define FAULT_STUB "RhpThrowHwEx" /* a fault's signal handler returns to it */

typedef VEC(struct frame_rules) frame_rules_list;

struct helper_request {
    const struct image *image;
    const uint32_t *facts; /* by enum runtime_fact */
    /* A debugger looks a caller up at the byte before its address, so it is given the byte after a
     * fault. The proper way, to mark the stub as a signal frame, makes libdwarf refuse the section.
     */
    bool is_for_debuggers;
    struct arena *arena; /* for the instructions */
};

void helper_rules_describe(const struct helper_request *request, const struct symbol *routine,
                           frame_rules_list *out);
