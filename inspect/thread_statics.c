#include "inspect/thread_statics.h"

#include "inspect/facts.h"

enum { BLOCK_COUNT_LIMIT = 1 << 20, BLOCK_SIZE_LIMIT = 1 << 20 };

static void add_pools(struct target *target, struct target_value thread, struct thread_blocks *out)
{
    struct target_value pool = fact_field(target, thread, CLR_THREAD_STATICS_POOLS);
    uint64_t block;
    for (size_t i = 0; i < BLOCK_COUNT_LIMIT && fact_read(target, pool, CLR_POOL_OBJECT, &block);
         i++) {
        if (block)
            vec_push(out, (struct thread_block){block, POOLED_BLOCK});
        pool = fact_field(target, pool, CLR_POOL_NEXT);
    }
}

/* The program is the first module of the table. */
static void add_numbered(struct target *target, struct target_value thread,
                         struct thread_blocks *out)
{
    uint64_t by_type, block;
    if (!fact_read(target, thread, CLR_THREAD_STATICS_TABLE, &out->table) ||
        !object_array_element(target, out->table, 0, &by_type))
        return;
    for (uint64_t i = 0; i < BLOCK_COUNT_LIMIT && object_array_element(target, by_type, i, &block);
         i++)
        if (block)
            vec_push(out, (struct thread_block){block, i});
}

struct thread_blocks thread_statics_read(struct target *target, uint64_t runtime_thread)
{
    struct thread_blocks blocks = {0};
    struct target_value thread = fact_at(target, CLR_THREAD, runtime_thread);
    add_pools(target, thread, &blocks);
    add_numbered(target, thread, &blocks);
    return blocks;
}

uint64_t thread_block_end(struct target *target, const struct thread_block *block)
{
    struct clr_method_table table;
    if (!method_table_read(target, object_method_table(target, block->address), &table) ||
        table.base_size > BLOCK_SIZE_LIMIT)
        return block->address;
    return block->address + table.base_size - 8; /* the size includes the header before it */
}
