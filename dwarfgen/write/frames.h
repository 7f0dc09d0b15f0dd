/* frames.h: the managed part of `.debug_frame` (DWARF 4, section 6.4.1).
 *
 * Debuggers prefer it to `.eh_frame`, which stays as it is because the runtime unwinds with it. */
#pragma once

#include "base/buffer.h"
#include "dwarfgen/model.h"

void write_unwind_tables(const struct model *model, struct buffer *out);
