/* gc.h: where the collector keeps its objects, by its own records.
 *
 * The workstation and the server collector differ only in namespace, WKS or SVR, and in that the
 * first has its one heap in static members. Safe to release while zeroed. */
#pragma once

#include "inspect/facts.h"

/* The parts of the heap. The first five are the collector's generations, by number. */
enum heap_part {
    PART_GEN0,
    PART_GEN1,
    PART_GEN2,
    PART_LARGE,
    PART_PINNED,
    PART_FROZEN,
    PART_COUNT,
};

/* A region holds objects and free space, one after another. */
struct region {
    uint64_t start, end;
    enum heap_part part;
};

struct address_range {
    uint64_t start, end;
};

struct gc {
    bool is_server;
    uint32_t heap_count;
    bool is_collecting;               /* so that objects may be on the move */
    bool lacks_regions;               /* a list of them is unreadable or damaged */
    VEC(struct region) regions;       /* by address, and apart */
    VEC(struct address_range) unused; /* what threads have yet to allocate from, by address */
    VEC(struct target_value) finalize_queues;
};

/* True if a collection is known to be under way. */
bool gc_is_collecting(struct target *target);
/* Fails, naming the fact, if one was found missing without which no heap can be read. */
bool gc_is_described(struct target *target, struct error *err);
/* Fails if the collector has not started, is not the runtime's own, or is not in the symbols. */
bool gc_read(struct target *target, struct gc *out, struct error *err);
void gc_deinit(struct gc *gc);

/* The index of the region that holds `address`, or the count of regions. */
size_t gc_region_at(const struct gc *gc, uint64_t address);

const char *heap_part_name(enum heap_part part);
