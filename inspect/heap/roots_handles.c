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

/* Reads a block's entry in one of a segment's arrays. */
static bool read_entry(struct target *target, struct target_value segment, enum clr_fact array,
                       uint64_t block, uint64_t *out)
{
    return value_read(target, value_element(target, fact_field(target, segment, array), block),
                      out);
}

/* Returns the block's address, or zero. */
static uint64_t read_block(struct target *target, struct target_value segment, uint64_t block,
                           uint64_t out[HANDLES_PER_BLOCK])
{
    struct target_value first = value_element(
        target, fact_field(target, segment, CLR_HANDLE_SEGMENT_HANDLES), block * HANDLES_PER_BLOCK);
    return first.layout && target_read(target, first.address, out, HANDLES_PER_BLOCK * sizeof *out)
               ? first.address
               : 0;
}

static bool add_block(struct reader *r, struct target_value segment, uint64_t block)
{
    uint64_t type, extra_block;
    if (!read_entry(r->target, segment, CLR_HANDLE_SEGMENT_BLOCK_TYPES, block, &type))
        return false;
    if (type != HNDTYPE_STRONG && type != HNDTYPE_PINNED && type != HNDTYPE_REFCOUNTED &&
        type != HNDTYPE_DEPENDENT)
        return true;
    uint64_t objects[HANDLES_PER_BLOCK], values[HANDLES_PER_BLOCK] = {0};
    uint64_t address = read_block(r->target, segment, block, objects);
    if (!address)
        return false;
    if (type == HNDTYPE_DEPENDENT &&
        !(read_entry(r->target, segment, CLR_HANDLE_SEGMENT_EXTRA_BLOCKS, block, &extra_block) &&
          read_block(r->target, segment, extra_block, values)))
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
    struct target_value link = fact_field(r->target, table, CLR_HANDLE_TABLE_SEGMENTS);
    for (uint64_t address, used; value_read(r->target, link, &address);) {
        if (!address)
            return true;
        struct target_value segment = fact_at(r->target, CLR_HANDLE_SEGMENT, address);
        if (intmap_slot(&r->seen, address)->number++ ||
            !fact_read(r->target, segment, CLR_HANDLE_SEGMENT_BLOCK_COUNT, &used))
            return false;
        for (uint64_t block = 0; block < used; block++)
            if (!add_block(r, segment, block))
                return false;
        link = fact_field(r->target, segment, CLR_HANDLE_SEGMENT_NEXT);
    }
    return false;
}

/* A table is known by its first segment's pointing back. */
static bool is_table(struct target *target, struct target_value table)
{
    uint64_t first, owner;
    return fact_read(target, table, CLR_HANDLE_TABLE_SEGMENTS, &first) &&
           fact_read(target, fact_at(target, CLR_HANDLE_SEGMENT, first), CLR_HANDLE_SEGMENT_TABLE,
                     &owner) &&
           owner == table.address;
}

/* The number of tables is stored nowhere. */
static bool add_bucket(struct reader *r, struct target_value bucket)
{
    struct target_value tables = fact_field(r->target, bucket, CLR_HANDLE_BUCKET_TABLES);
    uint64_t count = 0, address;
    for (; value_read(r->target, value_element(r->target, tables, count), &address); count++) {
        struct target_value table = fact_at(r->target, CLR_HANDLE_TABLE, address);
        if (!is_table(r->target, table) || intmap_slot(&r->seen, address)->number++)
            break;
        if (!add_table(r, table))
            return false;
    }
    return count > 0;
}

void roots_read_handles(struct target *target, struct roots *out)
{
    struct reader r = {target, out};
    struct target_value map = fact_global(target, CLR_THE_HANDLE_MAP);
    struct target_value buckets = fact_field(target, map, CLR_HANDLE_MAP_BUCKETS);
    uint64_t count;
    bool is_counted = fact_read(target, map, CLR_HANDLE_MAP_COUNT, &count);
    for (uint64_t i = 0; is_counted && i < count && i < BUCKET_COUNT_LIMIT; i++) {
        struct target_value bucket = value_follow(target, value_element(target, buckets, i));
        out->lacks_handles |= bucket.layout && !add_bucket(&r, bucket);
    }
    out->lacks_handles |= !r.seen.count;
    intmap_deinit(&r.seen);
}
