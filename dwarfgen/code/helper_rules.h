/* helper_rules.h: true unwind rules for the runtime's routines that throw, call handlers and stop
 * threads.
 *
 * They are written in assembly, and do what their own unwind data cannot say: they are entered
 * without a call, realign or abandon the stack, and load the caller's frame pointer. */
#pragma once

#include "image/image.h"
#include "stacks/name_table.h"

typedef VEC(struct frame_rules) frame_rules_list;

/* `hijacked_return` is FACT_HIJACKED_RETURN. The instructions are kept in `arena`. */
void helper_rules_describe(const struct image *image, uint32_t hijacked_return, struct arena *arena,
                           frame_rules_list *out);
