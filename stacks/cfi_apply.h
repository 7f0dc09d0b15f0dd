/* cfi_apply.h: from a frame's registers to its caller's, by one row of rules. */
#pragma once

#include "stacks/cfi_row.h"

/* Computes the caller's registers. `out->pc` is zero where the rules say that there is no caller.
 */
bool cfi_apply(const struct address_space *space, const struct cfi_entry *entry,
               const struct cfi_row *row, const struct registers *registers, struct registers *out);
