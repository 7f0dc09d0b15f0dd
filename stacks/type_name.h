/* type_name.h: the C# name of a MethodTable in a running or dumped program. */
#pragma once

#include "stacks/address_space.h"

/* The name of every MethodTable that runtime async makes for continuations. Methods share them. */
#define CONTINUATION_NAME "<continuation>"

/* Writes UTF-8 with a terminating zero, and returns its length, or zero if `method_table` is not a
 * type's. An array or generic type that was built at run time is named from its parts, and only for
 * those does this call the space's `read`. Async-signal-safe. */
size_t type_name(const struct address_space *space, uint64_t method_table,
                 char out[NAME_SIZE_LIMIT]);

/* Whether a MethodTable is there that says so, and whose base or element types lead back to one of
 * the program's. This knows such a type even where its name is too long, or has an unknown part. */
bool type_is_built_at_run_time(const struct address_space *space, uint64_t method_table);
