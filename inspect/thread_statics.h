/* thread_statics.h: the objects in which a thread keeps its thread statics.
 *
 * Optimised code pools them all in one object. Other code has an object for each type, and reaches
 * it through a table: an array by module, of arrays by the type's number. */
#pragma once

#include "inspect/target.h"

/* The number of a block in which optimised code pools thread statics. */
#define POOLED_BLOCK UINT64_MAX

struct thread_block {
    uint64_t address;
    uint64_t number; /* the `vaddr` of its STATIC_THREAD members, or POOLED_BLOCK */
};

/* The blocks that a thread has used so far. The caller releases them with vec_deinit. */
struct thread_blocks {
    struct thread_block *items;
    size_t count, capacity;
    uint64_t table; /* zero if the thread has none */
};

/* `runtime_thread` is the address of the runtime's `Thread`. Blocks are left out where
 * facts_missing says so of CLR_FEATURE_THREAD_STATICS. */
struct thread_blocks thread_statics_read(struct target *target, uint64_t runtime_thread);
/* Where the block's last field ends. A block that cannot be read ends at its start. */
uint64_t thread_block_end(struct target *target, const struct thread_block *block);
