/* The fields are those of the runtime's thread.h. */
#include "inspect/thread_records.h"

#include "base/search.h"
#include "inspect/value.h"

static int by_stack(const void *a, const void *b)
{
    return ORDER(((const struct thread_record *)a)->stack_low,
                 ((const struct thread_record *)b)->stack_low);
}

static struct thread_records read_list(struct target *target, struct arena *arena)
{
    VEC(struct thread_record) found = {0};
    struct intmap seen = {0};
    uint64_t instance = 0, address = 0, id;
    bool is_read =
        target_read(target, target_symbol(target, "g_pTheRuntimeInstance"), &instance, 8);
    struct target_value link =
        value_field(target, value_native(target, "RuntimeInstance", instance),
                    "m_pThreadStore.m_ThreadList.m_pHead");
    /* Before the runtime has started there is no instance, and so no thread. */
    while (is_read && instance && (is_read = value_read(target, link, &address)) && address) {
        struct target_value thread = value_native(target, "Thread", address);
        is_read = !intmap_slot(&seen, address)->number++ &&
                  value_read(target, value_field(target, thread, "m_threadId"), &id);
        if (is_read)
            vec_push(&found, (struct thread_record){
                                 address, value_number(target, thread, "m_pStackLow"),
                                 value_number(target, thread, "m_pStackHigh"), (uint32_t)id});
        link = value_field(target, thread, "m_pNext");
    }
    vec_sort(&found, by_stack);
    struct thread_records records = {
        arena_copy(arena, found.items, found.count, sizeof *found.items), found.count, is_read};
    intmap_deinit(&seen);
    vec_deinit(&found);
    return records;
}

/* Seen from outside its container, a thread has another id than the runtime knows, so the stack
 * pointer decides. The id serves for a thread that is on a signal stack. */
static void match(const struct target *target, struct thread_records *records)
{
    struct intmap unmatched = {0};
    vec_each (thread, &target->threads) {
        uint64_t sp = thread->registers.values[stack_pointer_of(target->space.arch)];
        struct thread_record *record = thread_records_find(records, sp);
        if (record && !record->thread) {
            record->thread = thread;
            record->id = thread->id;
        } else {
            intmap_slot(&unmatched, thread->id)->pointer = thread;
        }
    }
    vec_each (record, records)
        if (!record->thread)
            record->thread = intmap_get(&unmatched, record->id).pointer;
    intmap_deinit(&unmatched);
}

struct thread_records thread_records_read(struct target *target, struct arena *arena)
{
    struct thread_records records = read_list(target, arena);
    match(target, &records);
    return records;
}

struct thread_record *thread_records_find(const struct thread_records *records, uint64_t sp)
{
    size_t next = first_index(i, records->count, records->items[i].stack_low > sp);
    return next && sp < records->items[next - 1].stack_high ? &records->items[next - 1] : NULL;
}
