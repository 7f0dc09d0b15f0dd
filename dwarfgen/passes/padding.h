/* padding.h: the bytes that only align the next method, and so never run. */
#pragma once

#include "dwarfgen/model.h"

/* The size of one instruction of padding. */
static inline unsigned padding_unit(enum arch arch)
{
    return arch == ARCH_X64 ? 1 : 4;
}

/* The padding before the method at `index`, in whole units; empty unless it is certain.
 *
 * Its first and last units are left out. A reader may be asked about those for a real frame: for a
 * return address at the end of a method, or for the address before a method's entry. */
struct span padding_before(const struct model *model, size_t index);
