/* types.h: sizes and contents of types. Cyclic or unresolved types count as unknown. */
#pragma once

#include "verifier/info.h"

/* The type of a variable, member or function, which may come from its origin. Typedefs and
 * qualifiers are skipped, and a declaration gives way to its definition. The empty entry if none.
 */
const struct info_entry *type_of(const struct debug_info *info, const struct info_entry *entry);
/* 0 if it is not known, or not fixed. */
uint64_t type_size(const struct debug_info *info, const struct info_entry *type);

bool type_is_aggregate(const struct info_entry *type);
bool type_is_address(const struct info_entry *type);
bool type_is_float(const struct info_entry *type);

/* Whether the entry is a field that each instance has, or a base class, at a known offset. */
static inline bool is_field(const struct info_entry *entry)
{
    return entry->has_offset && !entry->is_declaration;
}

enum { SCALAR_LIMIT = 32 };

/* The numbers and addresses that a small value consists of. */
struct scalars {
    size_t count;
    struct scalar {
        uint64_t offset, size;
        bool is_float;
    } items[SCALAR_LIMIT];
};

/* False for a type that is too large, or is not plainly the sum of its fields: the hardware's
 * vector types, 128-bit integers, and structs without fields. */
bool type_scalars(const struct debug_info *info, const struct info_entry *type,
                  struct scalars *out);
