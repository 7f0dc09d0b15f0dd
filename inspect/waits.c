/* On Linux every managed wait ends in the core library's WaitSubsystem, which notes in the thread
 * which WaitableObject it waits for. A mutex is such an object. A lock and a thread each own an
 * event, whose handle leads to one. Nothing leads back from there, so the candidates are tried. */
#include "inspect/waits.h"

#include "inspect/facts.h"

enum { LOCK_SEARCH_SIZE = 16384, SYNC_TABLE_LIMIT = 1 << 26 };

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
    static const enum clr_fact types[] = {CLR_LOCK, CLR_EVENT, CLR_SYNC_TABLE, CLR_WAITABLE};
    static const char *const reached[] = {
        "WaitSubsystem.WaitableObject[]",
        "SyncTable.Entry[]",
        "Microsoft.Win32.SafeHandles.SafeWaitHandle",
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        fact_type(target, types[i]);
    for (size_t i = 0; i < COUNT_OF(reached); i++)
        layouts_managed(target->layouts, reached[i]);
}

/* The WaitableObject behind an event. Its handle is a GC handle: the address of a reference. */
static bool read_waitable(struct target *target, struct target_value event, uint64_t *out)
{
    uint64_t handle;
    return fact_read(target, fact_field(target, event, CLR_EVENT_HANDLE), CLR_SAFE_HANDLE_VALUE,
                     &handle) &&
           target_read(target, handle, out, sizeof *out) && *out;
}

/* Since .NET 11 a lock that has served Monitor.Wait holds a Condition, and that holds the event. */
static struct target_value event_of_lock(struct target *target, struct target_value lock)
{
    uint64_t offset, object;
    if (!fact_try_member(target, lock.layout, CLR_LOCK_EVENT_OR_CONDITION, &offset))
        return fact_field(target, lock, CLR_LOCK_EVENT);
    if (!fact_read(target, lock, CLR_LOCK_EVENT_OR_CONDITION, &object))
        return (struct target_value){0};
    if (fact_is_instance(target, CLR_CONDITION, object))
        return fact_field(target, fact_at(target, CLR_CONDITION, object), CLR_CONDITION_EVENT);
    return fact_at(target, CLR_EVENT, object);
}

static bool is_lock_of(struct target *target, uint64_t address, uint64_t waitable)
{
    struct target_value event = event_of_lock(target, fact_at(target, CLR_LOCK, address));
    uint64_t own;
    return read_waitable(target, event, &own) && own == waitable &&
           fact_is_instance(target, CLR_LOCK, address);
}

static bool is_method_of_lock(const char *method)
{
    clr_each_spelling (type, CLR_LOCK) {
        const char *rest = method ? core_name_after(method, type.text) : NULL;
        if (rest && (*rest == '.' || *rest == '_')) /* the second if the name is mangled */
            return true;
    }
    return false;
}

static bool is_entering_lock(const struct named_stack *stack)
{
    vec_each (frame, stack) {
        if (is_method_of_lock(frame->name))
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
    if (lock->number || !fact_type(r->target, CLR_LOCK) || !is_entering_lock(stack))
        return lock->number;
    for (uint64_t offset = 0; offset < LOCK_SEARCH_SIZE && !lock->number; offset += 8) {
        uint64_t word = target_uint(r->target, stack->items->sp + offset, 8);
        if (is_lock_of(r->target, word, waitable))
            lock->number = word;
    }
    return lock->number;
}

/* An object whose monitor is contended has an entry in the SyncTable, which holds a lock for it. */
static void read_monitors(struct reader *r)
{
    struct target *target = r->target;
    struct target_value entries = fact_static(target, CLR_SYNC_TABLE_ENTRIES, "");
    struct target_value entry = value_element(target, entries, 0);
    uint64_t count, length, lock, handle;
    r->has_read_monitors = true;
    if (!value_read(target, fact_static(target, CLR_SYNC_TABLE_COUNT, ""), &count) ||
        !value_length(target, entries, &length))
        return;
    for (uint64_t i = 0; i < count && i < length && i < SYNC_TABLE_LIMIT; i++) {
        if (!fact_read(target, entry, CLR_SYNC_ENTRY_LOCK, &lock))
            return;
        if (lock && fact_read(target, entry, CLR_SYNC_ENTRY_OWNER, &handle))
            intmap_slot(&r->monitors, lock)->number = handle;
        entry.address += entry.layout->size;
    }
}

static struct wait wait_for_lock(struct reader *r, uint64_t lock)
{
    struct target *target = r->target;
    uint64_t owner;
    if (!fact_read(target, fact_at(target, CLR_LOCK, lock), CLR_LOCK_OWNER, &owner))
        return (struct wait){WAIT_UNKNOWN};
    if (!r->has_read_monitors)
        read_monitors(r);
    uint64_t monitor = target_uint(target, intmap_get(&r->monitors, lock).number, 8);
    uint64_t object = monitor ? monitor : lock;
    return (struct wait){monitor ? WAIT_MONITOR : WAIT_LOCK, object,
                         object_type_name(target, object, r->arena), (uint32_t)owner};
}

/* A mutex that was just released has no thread. */
static struct wait wait_for_mutex(struct target *target, struct target_value ownership)
{
    struct target_value thread = fact_field(target, ownership, CLR_OWNERSHIP_THREAD);
    struct wait wait = {WAIT_MUTEX};
    uint64_t owner;
    if (fact_read(target, fact_field(target, thread, CLR_MANAGED_THREAD_ID), CLR_MANAGED_ID_NUMBER,
                  &owner))
        wait.owner_managed_id = (uint32_t)owner;
    return wait;
}

static struct wait read_wait(struct reader *r, const struct inspect_thread *thread)
{
    struct target *target = r->target;
    struct target_value info = fact_field(
        target, fact_at(target, CLR_MANAGED_THREAD, thread->object), CLR_MANAGED_THREAD_WAIT);
    uint64_t count;
    if (!fact_read(target, info, CLR_WAIT_COUNT, &count) || count != 1)
        return (struct wait){WAIT_NONE};
    struct target_value waitable =
        value_follow(target, value_element(target, fact_field(target, info, CLR_WAIT_OBJECTS), 0));
    if (!waitable.layout)
        return (struct wait){WAIT_NONE};

    struct target_value ownership =
        value_follow(target, fact_field(target, waitable, CLR_WAITABLE_OWNERSHIP));
    if (ownership.layout)
        return wait_for_mutex(target, ownership);
    const struct inspect_thread *awaited = intmap_get(&r->by_ending, waitable.address).pointer;
    if (awaited)
        return (struct wait){WAIT_JOIN, awaited->object,
                             object_type_name(target, awaited->object, r->arena),
                             awaited->managed_id};
    uint64_t lock = find_lock(r, &thread->stack, waitable.address);
    return lock ? wait_for_lock(r, lock) : (struct wait){WAIT_NONE};
}

/* Without one of the facts, a wait of one kind can pass for another, so none is kept. */
static void forget_waits(struct inspect_threads *threads)
{
    threads->lacks_waits = true;
    vec_each (thread, threads)
        if (thread->state == THREAD_WAITING || thread->state == THREAD_UNKNOWN)
            thread->wait = (struct wait){WAIT_UNKNOWN};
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
        struct target_value object = fact_at(target, CLR_MANAGED_THREAD, thread->object);
        uint64_t ending;
        if (read_waitable(target, fact_field(target, object, CLR_MANAGED_THREAD_ENDING), &ending))
            intmap_slot(&r.by_ending, ending)->pointer = thread;
        if (thread->managed_id)
            intmap_slot(&r.by_managed_id, thread->managed_id)->pointer = thread;
    }
    vec_each (thread, threads) {
        thread->wait = read_wait(&r, thread);
        thread->wait.owner = intmap_get(&r.by_managed_id, thread->wait.owner_managed_id).pointer;
    }
    if (facts_missing(target, CLR_FEATURE_WAITS))
        forget_waits(threads);
    mark_deadlocks(threads);
    intmap_deinit(&r.by_managed_id);
    intmap_deinit(&r.by_ending);
    intmap_deinit(&r.locks);
    intmap_deinit(&r.monitors);
}
