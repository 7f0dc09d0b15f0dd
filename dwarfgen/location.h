/* location.h: where a variable's value is. */
#pragma once

#include "dwarfgen/span.h"
#include "image/code/registers.h"
#include "image/image.h"

/* Stands in for a register: the canonical frame address, which is the caller's stack pointer. */
enum { BASE_CFA = 0xff };
/* Likewise the stack pointer as the prologue leaves it, until stack_slots.c has run. */
enum { BASE_AMBIENT_SP = 0xfe };

enum { OFFSET_UNKNOWN = INT32_MIN };

enum place_kind {
    PLACE_REGISTER,
    PLACE_MEMORY,   /* at `reg` + `offset` */
    PLACE_INDIRECT, /* at the address stored there */
};

struct place {
    uint8_t kind; /* enum place_kind */
    uint8_t reg;
    uint8_t size; /* of a piece; zero for a whole value */
    uint8_t unused;
    int32_t offset;
};

enum { MOST_PIECES = 4 };

/* One whole place, or pieces from the value's lowest address up. Unused ones are zero, so that two
 * locations can be compared as bytes. */
struct location {
    uint32_t count;
    struct place places[MOST_PIECES];
};

struct located_span {
    struct span span;
    struct location location;
};

static inline bool location_equal(const struct location *a, const struct location *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}
