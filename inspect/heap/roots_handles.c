/* The handle tables (the runtime's handletablepriv.h). A map leads to buckets, a bucket to a table
 * for each processor, and a table to segments. A segment has blocks of handles of one type each.
 * A handle that is free is null. */
#include "inspect/heap/roots.h"

/* From gcinterface.h, where they are part of the collector's fixed interface. */
enum {
    HNDTYPE_STRONG = 2,
    HNDTYPE_PINNED = 3,
    HNDTYPE_REFCOUNTED = 5,
    HNDTYPE_DEPENDENT = 6,
    HANDLES_PER_BLOCK = 64,
    BUCKET_COUNT_LIMIT = 1024, /* the runtime uses one */
};

struct reader {
    struct target *target;
    struct roots *roots;
    struct intmap seen; /* tables and segments, so that a damaged list ends */
};

static uint64_t byte_of(struct target *target, struct target_value segment, const char *array,
                        uint64_t block)
{
    return value_number(target, value_element(target, value_field(target, segment, array), block),
                        "");
}

/* Returns the block's address, or zero. */
static uint64_t read_block(struct target *target, struct target_value segment, uint64_t block,
                           uint64_t out[HANDLES_PER_BLOCK])
{
    struct target_value first =
        value_element(target, value_field(target, segment, "rgValue"), block * HANDLES_PER_BLOCK);
    return first.layout && target_read(target, first.address, out, HANDLES_PER_BLOCK * sizeof *out)
               ? first.address
               : 0;
}

static bool add_block(struct reader *r, struct target_value segment, uint64_t block)
{
    uint64_t type = byte_of(r->target, segment, "rgBlockType", block);
    if (type != HNDTYPE_STRONG && type != HNDTYPE_PINNED && type != HNDTYPE_REFCOUNTED &&
        type != HNDTYPE_DEPENDENT)
        return true;
    uint64_t objects[HANDLES_PER_BLOCK], values[HANDLES_PER_BLOCK] = {0};
    uint64_t address = read_block(r->target, segment, block, objects);
    if (!address ||
        (type == HNDTYPE_DEPENDENT &&
         !read_block(r->target, segment, byte_of(r->target, segment, "rgUserData", block), values)))
        return false;

    enum root_kind kind = type == HNDTYPE_STRONG   ? ROOT_STRONG_HANDLE
                          : type == HNDTYPE_PINNED ? ROOT_PINNED_HANDLE
                                                   : ROOT_COUNTED_HANDLE;
    for (size_t i = 0; i < HANDLES_PER_BLOCK; i++) {
        if (objects[i] && type != HNDTYPE_DEPENDENT)
            vec_push(&r->roots->all, (struct root){objects[i], address + 8 * i, .kind = kind});
        else if (objects[i] && values[i])
            vec_push(&r->roots->dependents, (struct dependent){objects[i], values[i]});
    }
    return true;
}

static bool add_table(struct reader *r, struct target_value table)
{
    struct target_value link = value_field(r->target, table, "pSegmentList");
    for (uint64_t address, used; value_read(r->target, link, &address);) {
        if (!address)
            return true;
        struct target_value segment = value_native(r->target, "TableSegment", address);
        if (intmap_slot(&r->seen, address)->number++ ||
            !value_read(r->target, value_field(r->target, segment, "bEmptyLine"), &used))
            return false;
        for (uint64_t block = 0; block < used; block++)
            if (!add_block(r, segment, block))
                return false;
        link = value_field(r->target, segment, "pNextSegment");
    }
    return false;
}

/* The number of tables is stored nowhere, but a table is known by its segment's pointing back. */
static bool add_bucket(struct reader *r, struct target_value bucket)
{
    struct target_value tables = value_field(r->target, bucket, "pTable");
    for (uint64_t i = 0;; i++) {
        uint64_t address = value_number(r->target, value_element(r->target, tables, i), "");
        struct target_value table = value_native(r->target, "HandleTable", address);
        struct target_value first =
            value_native(r->target, "TableSegment", value_number(r->target, table, "pSegmentList"));
        if (!address || value_number(r->target, first, "pHandleTable") != address ||
            intmap_slot(&r->seen, address)->number++)
            return i > 0;
        if (!add_table(r, table))
            return false;
    }
}

void roots_read_handles(struct target *target, struct roots *out)
{
    struct reader r = {target, out};
    struct target_value map = value_global(target, "g_HandleTableMap");
    struct target_value buckets = value_field(target, map, "pBuckets");
    uint64_t count = value_number(target, map, "dwMaxIndex");
    for (uint64_t i = 0; i < count && i < BUCKET_COUNT_LIMIT; i++) {
        struct target_value bucket = value_follow(target, value_element(target, buckets, i));
        out->lacks_handles |= bucket.layout && !add_bucket(&r, bucket);
    }
    out->lacks_handles |= !r.seen.count;
    intmap_deinit(&r.seen);
}
