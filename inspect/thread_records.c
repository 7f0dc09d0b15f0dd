#include "inspect/thread_records.h"

#include "base/search.h"
#include "inspect/facts.h"

static int by_stack(const void *a, const void *b)
{
    return ORDER(((const struct thread_record *)a)->stack_low,
                 ((const struct thread_record *)b)->stack_low);
}

typedef VEC(struct thread_record) record_list;

static bool add_record(struct target *target, struct target_value thread, record_list *out)
{
    struct thread_record record = {thread.address};
    uint64_t id;
    if (!fact_read(target, thread, CLR_THREAD_OS_ID, &id) ||
        !fact_read(target, thread, CLR_THREAD_STACK_LOW, &record.stack_low) ||
        !fact_read(target, thread, CLR_THREAD_STACK_HIGH, &record.stack_high))
        return false;
    record.id = (uint32_t)id;
    vec_push(out, record);
    return true;
}

/* The pointer to the ThreadStore, which was a field of the runtime's instance until .NET 11. */
static struct target_value find_store(struct target *target, uint64_t runtime)
{
    struct target_value instance = fact_at(target, CLR_RUNTIME, runtime), store = {0};
    uint64_t offset;
    if (!fact_try_member(target, instance.layout, CLR_RUNTIME_THREAD_STORE, &offset))
        store = fact_try_native_static(target, CLR_THE_THREAD_STORE, "");
    return store.layout ? store : fact_field(target, instance, CLR_RUNTIME_THREAD_STORE);
}

/* False unless the list is read to its end. */
static bool add_records(struct target *target, struct intmap *seen, record_list *out)
{
    uint64_t symbol, runtime, address;
    if (!fact_symbol(target, CLR_THE_RUNTIME, &symbol) || !target_read(target, symbol, &runtime, 8))
        return false;
    if (!runtime)
        return true; /* it has not started, and so has no thread */
    struct target_value store = find_store(target, runtime);
    struct target_value link =
        fact_field(target, fact_field(target, store, CLR_THREAD_STORE_LIST), CLR_THREAD_LIST_HEAD);
    while (value_read(target, link, &address)) {
        if (!address)
            return true;
        struct target_value thread = fact_at(target, CLR_THREAD, address);
        if (intmap_slot(seen, address)->number++ || !add_record(target, thread, out))
            return false;
        link = fact_field(target, thread, CLR_THREAD_NEXT);
    }
    return false;
}

static struct thread_records read_list(struct target *target, struct arena *arena)
{
    record_list found = {0};
    struct intmap seen = {0};
    bool is_read = add_records(target, &seen, &found);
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
