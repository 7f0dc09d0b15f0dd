#include "inspect/heap/runs.h"

#include "inspect/facts.h"
#include "inspect/heap/continuations.h"
#include "inspect/thread_records.h"

struct reader {
    struct target *target;
    const struct machines *machines;
    struct arena *arena, scratch;
    struct intmap *by_task;
};

/* Of the frames that are newer than the dispatcher, it is the oldest that is no helper. */
static struct named_frame resumed_frame(const struct reader *r, const struct named_stack *stack,
                                        const struct dispatcher *dispatcher)
{
    for (size_t i = stack->count; i-- > 0;) {
        const struct named_frame *frame = &stack->items[i];
        struct async_code code;
        if (frame->sp > dispatcher->address || continuations_is_helper(frame))
            continue;
        if (machines_find_code(r->machines, r->target, frame->site, &code) && !code.machine)
            return *frame;
        break;
    }
    return (struct named_frame){0};
}

/* A thread that has just suspended a task may still have its dispatcher when another runs it. */
static void add_thread(struct reader *r, const struct thread_record *record)
{
    dispatcher_list dispatchers = dispatchers_read(r->target, record->address);
    struct named_stack stack = {0};
    if (dispatchers.count && record->thread)
        stack = stack_walk(r->target, &record->thread->registers, record->address, &r->scratch);
    vec_each (dispatcher, &dispatchers) {
        struct async_run run = {*dispatcher, resumed_frame(r, &stack, dispatcher)};
        union map_value *slot = intmap_slot(r->by_task, dispatcher->task);
        if (!slot->pointer || run.frame.name)
            slot->pointer = arena_copy(r->arena, &run, 1, sizeof run);
    }
    vec_deinit(&dispatchers);
}

void runs_read(struct target *target, const struct machines *machines, struct arena *arena,
               struct intmap *by_task)
{
    if (!fact_type(target, CLR_DISPATCHER))
        return;
    struct reader r = {target, machines, arena, .by_task = by_task};
    struct thread_records records = thread_records_read(target, &r.scratch);
    vec_each (record, &records)
        add_thread(&r, record);
    arena_deinit(&r.scratch);
}
