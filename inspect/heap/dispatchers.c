/* The records form a list that starts at the thread static AsyncDispatcherInfo.t_current. Optimised
 * code does not say where that lies, but no other thread static points into the thread's stack at
 * a place that holds a RuntimeAsyncTask. */
#include "inspect/heap/dispatchers.h"

#include "inspect/facts.h"
#include "inspect/thread_statics.h"
#include "stacks/type_name.h"

struct stack_bounds {
    uint64_t low, high;
};

static bool read_record(struct target *target, struct stack_bounds stack, uint64_t address,
                        struct dispatcher *out)
{
    if (address < stack.low || address >= stack.high || address % 8)
        return false;
    struct target_value record = fact_at(target, CLR_DISPATCHER, address);
    char name[NAME_SIZE_LIMIT];
    *out = (struct dispatcher){address};
    return fact_read(target, record, CLR_DISPATCHER_TASK, &out->task) &&
           type_name(&target->space, object_method_table(target, out->task), name) &&
           clr_is_spelled(CLR_RUNTIME_TASK, name) &&
           fact_read(target, record, CLR_DISPATCHER_WAITING, &out->waiting);
}

/* Zero if the thread has none. */
static uint64_t find_newest(struct target *target, uint64_t runtime_thread,
                            struct stack_bounds stack)
{
    struct thread_blocks blocks = thread_statics_read(target, runtime_thread);
    struct dispatcher found;
    uint64_t newest = 0;
    vec_each (block, &blocks) {
        uint64_t end = thread_block_end(target, block);
        for (uint64_t slot = block->address + 8; slot < end && !newest; slot += 8)
            if (read_record(target, stack, target_uint(target, slot, 8), &found))
                newest = found.address;
    }
    vec_deinit(&blocks);
    return newest;
}

dispatcher_list dispatchers_read(struct target *target, uint64_t runtime_thread)
{
    dispatcher_list dispatchers = {0};
    struct target_value thread = fact_at(target, CLR_THREAD, runtime_thread);
    struct stack_bounds stack;
    if (!fact_type(target, CLR_DISPATCHER) ||
        !fact_read(target, thread, CLR_THREAD_STACK_LOW, &stack.low) ||
        !fact_read(target, thread, CLR_THREAD_STACK_HIGH, &stack.high))
        return dispatchers;
    uint64_t address = find_newest(target, runtime_thread, stack);
    for (struct dispatcher found; read_record(target, stack, address, &found);) {
        vec_push(&dispatchers, found);
        stack.low = address + 8; /* an older frame lies higher */
        if (!fact_read(target, fact_at(target, CLR_DISPATCHER, address), CLR_DISPATCHER_OLDER,
                       &address))
            break;
    }
    return dispatchers;
}
