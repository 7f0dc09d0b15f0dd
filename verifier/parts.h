/* parts.h: where a location expression says that the pieces of a value are. */
#pragma once

#include "verifier/info.h"

enum part_kind {
    PART_ABSENT,   /* optimized out */
    PART_REGISTER, /* in `reg` */
    PART_MEMORY,   /* at `reg` plus `offset` */
    PART_FRAME,    /* at the function's frame base plus `offset` */
    PART_COMPUTED, /* by any other expression */
};

struct part {
    enum part_kind kind;
    uint32_t reg;
    int64_t offset;
    bool is_indirect;     /* what is in memory there is the address of the value */
    uint64_t start, size; /* within the value; the size is 0 if the value is not in pieces */
};

enum { PART_LIMIT = 8 };

struct parts {
    size_t count;
    struct part items[PART_LIMIT]; /* the first ones */
    bool is_pieced;
    uint64_t total_size; /* of all pieces; 0 if some are given in bits */
};

struct parts parts_of(const struct debug_info *info, const struct info_place *place);
/* The first of the variable's places that holds `vaddr`, which is the one debuggers take; or NULL.
 */
const struct info_place *place_at(const struct debug_info *info, const struct info_entry *variable,
                                  uint64_t vaddr);
