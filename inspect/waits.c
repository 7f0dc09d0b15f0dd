/* On Linux every managed wait ends in the core library's WaitSubsystem, which notes in the thread
 * which WaitableObject it waits for. A mutex is such an object. A lock and a thread each own an
 * event, whose handle leads to one. Nothing leads back from there, so the candidates are tried. */
#include "inspect/waits.h"

#include "inspect/value.h"

enum { LOCK_SEARCH_SIZE = 16384, SYNC_TABLE_LIMIT = 1 << 26 };

static const char THREAD[] = "System.Threading.Thread";
static const char LOCK[] = "System.Threading.Lock";
static const char SYNC_TABLE[] = "System.Threading.SyncTable";
static const char WAITABLE[] = "System.Threading.WaitSubsystem.WaitableObject";

struct reader {
    struct target *target;
    struct arena *arena;
    struct intmap by_managed_id, by_ending; /* threads; the second by the event of their end */
    struct intmap locks;                    /* by their WaitableObject, once found */
    struct intmap monitors;                 /* the handle of an object, by its lock */
    bool has_read_monitors;
};

void waits_prepare(struct target *target)
{
    static const char *const types[] = {
        LOCK,
        SYNC_TABLE,
        WAITABLE,
        "WaitSubsystem.WaitableObject[]",
        "SyncTable.Entry[]",
        "Microsoft.Win32.SafeHandles.SafeWaitHandle",
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        layouts_managed(target->layouts, types[i]);
}

/* A GC handle is the address of a reference. */
static uint64_t waitable_of(struct target *target, struct target_value event)
{
    return target_uint(target, value_number(target, event, "_waitHandle.handle"), 8);
}

static uint64_t waitable_of_lock(struct target *target, uint64_t address)
{
    struct target_value lock = value_managed(target, LOCK, address);
    struct target_value event = value_field(target, lock, "_waitEvent");
    return waitable_of(target,
                       event.layout ? event : value_field(target, lock, "_lazyEvent")); /* .NET 8 */
}

static bool is_entering_lock(const struct named_stack *stack)
{
    vec_each (frame, stack) {
        if (frame->name && core_name_after(frame->name, "System.Threading.Lock."))
            return true;
        if (frame->sp - stack->items->sp > LOCK_SEARCH_SIZE)
            break;
    }
    return false;
}

/* The method that waits needs the lock afterwards, and the call into native code has put all its
 * registers on the stack. */
static uint64_t find_lock(struct reader *r, const struct named_stack *stack, uint64_t waitable)
{
    union map_value *lock = intmap_slot(&r->locks, waitable);
    if (lock->number || !is_entering_lock(stack))
        return lock->number;
    for (uint64_t offset = 0; offset < LOCK_SEARCH_SIZE && !lock->number; offset += 8) {
        uint64_t word = target_uint(r->target, stack->items->sp + offset, 8);
        if (waitable_of_lock(r->target, word) == waitable && object_is_a(r->target, word, LOCK))
            lock->number = word;
    }
    return lock->number;
}

/* An object whose monitor is contended has an entry in the SyncTable, which holds a lock for it. */
static uint64_t monitor_of(struct reader *r, uint64_t lock)
{
    struct target *target = r->target;
    if (!r->has_read_monitors) {
        struct target_value entries = value_static(target, SYNC_TABLE, "s_entries");
        uint64_t count =
            value_number(target, value_static(target, SYNC_TABLE, "s_unusedEntryIndex"), "");
        struct target_value entry = value_element(target, entries, 0);
        uint64_t length = value_length(target, entries), held;
        for (uint64_t i = 0; i < count && i < length && i < SYNC_TABLE_LIMIT &&
                             value_read(target, value_field(target, entry, "Lock"), &held);
             i++) {
            if (held)
                intmap_slot(&r->monitors, held)->number = value_number(target, entry, "Owner");
            entry.address += entry.layout->size;
        }
        r->has_read_monitors = true;
    }
    return target_uint(target, intmap_get(&r->monitors, lock).number, 8);
}

static struct wait wait_for_lock(struct reader *r, uint64_t lock)
{
    uint64_t monitor = monitor_of(r, lock), object = monitor ? monitor : lock;
    return (struct wait){
        monitor ? WAIT_MONITOR : WAIT_LOCK,
        object,
        object_type_name(r->target, object, r->arena),
        (uint32_t)value_number(r->target, value_managed(r->target, LOCK, lock), "_owningThreadId"),
    };
}

static struct wait read_wait(struct reader *r, const struct inspect_thread *thread)
{
    struct target *target = r->target;
    struct target_value info =
        value_field(target, value_managed(target, THREAD, thread->object), "_waitInfo");
    if (value_number(target, info, "_waitedCount") != 1)
        return (struct wait){0};
    struct target_value waitable =
        value_follow(target, value_element(target, value_field(target, info, "_waitedObjects"), 0));
    if (!waitable.layout)
        return (struct wait){0};

    if (value_number(target, waitable, "_ownershipInfo"))
        return (struct wait){
            WAIT_MUTEX,
            .owner_managed_id = (uint32_t)value_number(
                target, waitable, "_ownershipInfo._thread._managedThreadId._managedThreadId")};
    const struct inspect_thread *awaited = intmap_get(&r->by_ending, waitable.address).pointer;
    if (awaited)
        return (struct wait){WAIT_JOIN, awaited->object, THREAD, awaited->managed_id};
    uint64_t lock = find_lock(r, &thread->stack, waitable.address);
    return lock ? wait_for_lock(r, lock) : (struct wait){0};
}

/* Each thread waits for at most one other. A walk that meets its own trail has found a cycle. */
static void mark_deadlocks(struct inspect_threads *threads)
{
    size_t *trail = memory_zeroed(threads->count, sizeof *trail);
    for (size_t start = 0; start < threads->count; start++) {
        const struct inspect_thread *at = &threads->items[start];
        for (; at && !trail[at - threads->items]; at = at->wait.owner)
            trail[at - threads->items] = start + 1;
        if (at && trail[at - threads->items] == start + 1)
            for (; at && !at->wait.is_deadlocked; at = at->wait.owner)
                threads->items[at - threads->items].wait.is_deadlocked = true;
    }
    free(trail);
}

void waits_read(struct target *target, struct inspect_threads *threads, struct arena *arena)
{
    struct reader r = {target, arena};
    vec_each (thread, threads) {
        struct target_value object = value_managed(target, THREAD, thread->object);
        uint64_t ending = waitable_of(target, value_field(target, object, "_stopped"));
        if (ending)
            intmap_slot(&r.by_ending, ending)->pointer = thread;
        if (thread->managed_id)
            intmap_slot(&r.by_managed_id, thread->managed_id)->pointer = thread;
    }
    vec_each (thread, threads) {
        thread->wait = read_wait(&r, thread);
        thread->wait.owner = intmap_get(&r.by_managed_id, thread->wait.owner_managed_id).pointer;
    }
    mark_deadlocks(threads);
    intmap_deinit(&r.by_managed_id);
    intmap_deinit(&r.by_ending);
    intmap_deinit(&r.locks);
    intmap_deinit(&r.monitors);
}
