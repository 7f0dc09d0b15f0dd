/* type_name.h: the C# name of a MethodTable in a running or dumped program. */
#pragma once

#include "stacks/address_space.h"

/* Writes UTF-8 with a terminating zero, and returns its length, or zero if `method_table` is not a
 * type's. An array or generic type that was built at run time is named from its parts, and only for
 * those does this call the space's `read`. Async-signal-safe. */
size_t type_name(const struct address_space *space, uint64_t method_table,
                 char out[NAME_SIZE_LIMIT]);
