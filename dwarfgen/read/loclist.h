/* loclist.h: steps through a location list without interpreting its expressions.
 *
 * libdw hands out decoded operations only, and picks the list's format by the unit's version, which
 * the compiler does not always honour. */
#pragma once

#include "base/cursor.h"
#include "dwarfgen/span.h"

struct loclist {
    struct cursor entries;  /* `failed` once the list proves damaged */
    unsigned version;       /* below 5 the format of `.debug_loc`, else of `.debug_loclists` */
    uint64_t base;          /* starts as the unit's DW_AT_low_pc */
    struct bytes addresses; /* the unit's part of `.debug_addr` */
};

/* False at the end of the list, or on damage. */
bool loclist_next(struct loclist *list, struct span *span, struct bytes *expression);

/* An entry of a unit's part of `.debug_addr`; zero if there is none. */
uint64_t address_by_index(struct bytes addresses, uint64_t index);
