/* native_rules.h: unwind rules for native code that has them only in the symbol file.
 *
 * Since .NET 9 the runtime's C++ has `.debug_frame` and no `.eh_frame`. It keeps frame pointers, so
 * the name table needs only what those do not tell. */
#pragma once

#include "dwarfgen/code/helper_rules.h"
#include "dwarfgen/model.h"

/* The instructions are kept in `arena`. */
void native_rules_describe(const struct model *model, struct arena *arena, frame_rules_list *out);
