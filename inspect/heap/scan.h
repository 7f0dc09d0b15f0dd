/* scan.h: steps through the objects of a region, past what is free, unreadable or damaged.
 *
 * Memory is read a window at a time, so a heap of any size takes the same. Safe to release while
 * zeroed. */
#pragma once

#include "inspect/heap/gc.h"
#include "inspect/heap/types.h"

struct heap_object {
    uint64_t address, size;
    const struct heap_type *type;
    uint32_t length; /* of an array or string */
};

/* Stretches of the heap that gave no objects. */
struct loss {
    uint64_t bytes, places, first_address;
};

struct scan {
    struct loss unreadable, damaged;
    uint64_t free_bytes[PART_COUNT];

    /* Private. */
    struct heap_types *types;
    const struct gc *gc;
    struct region region;
    uint64_t next, stop; /* `stop` is the region's end, or where its next unused range starts */
    size_t next_unused;
    struct bytes window;
    uint64_t window_address;
    struct buffer scratch;
    struct address_range borrowed; /* in this process */
    size_t borrow_count;
};

void scan_init(struct scan *scan, struct heap_types *types, const struct gc *gc);
void scan_deinit(struct scan *scan);

/* Regions are taken in the order of their addresses. */
void scan_enter(struct scan *scan, struct region region);
bool scan_next(struct scan *scan, struct heap_object *out);

/* Moves the window to `address`, in the region. False if there is not a word to read. */
bool scan_move(struct scan *scan, uint64_t address);

/* A word of the region. */
static inline bool scan_word(struct scan *scan, uint64_t address, uint64_t *out)
{
    if (address - scan->window_address >= scan->window.size && !scan_move(scan, address))
        return false;
    memcpy(out, scan->window.data + (address - scan->window_address), sizeof *out);
    return true;
}

/* Counts what `scan_word` could not read of an object, from `address` on. */
void scan_lose_rest(struct scan *scan, const struct heap_object *object, uint64_t address);
