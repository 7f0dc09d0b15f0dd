/* The native side is the runtime's thread.h, and the managed side Thread.NativeAot.cs. */
#include "inspect/threads.h"

#include "base/search.h"
#include "inspect/facts.h"
#include "inspect/strings.h"
#include "inspect/thread_records.h"
#include "inspect/thread_statics.h"
#include "inspect/waits.h"

enum { EXCEPTION_CHAIN_LIMIT = 64 };

/* Of Thread._threadState: two values of the public ThreadState, and one of the runtime's own. */
enum { STATE_BACKGROUND = 0x4, STATE_WAIT_SLEEP_JOIN = 0x20, STATE_THREAD_POOL = 0x1000 };

void threads_prepare(struct target *target)
{
    static const enum clr_fact types[] = {CLR_MANAGED_THREAD, CLR_MANAGED_ID, CLR_EXCEPTION,
                                          CLR_STRING, CLR_THROW};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        fact_type(target, types[i]);
    layouts_managed(target->layouts, "nint[]");
    struct arena rehearsal = {0};
    thread_records_read(target, &rehearsal);
    arena_deinit(&rehearsal);
    waits_prepare(target);
}

static bool has_id(struct target *target, uint64_t thread, uint64_t id)
{
    uint64_t own;
    return fact_read(target, fact_at(target, CLR_MANAGED_THREAD, thread), CLR_MANAGED_THREAD_ID,
                     &own) &&
           own == id;
}

/* Optimised code does not say where a thread static lies, so the blocks are searched for an object
 * of the type. A thread's ManagedThreadId is the only one there. With `id`, the search is for the
 * Thread that has that object. Zero if there is none. */
static uint64_t find_own_object(struct target *target, const struct thread_blocks *blocks,
                                enum clr_fact type, uint64_t id)
{
    vec_each (block, blocks) {
        uint64_t end = thread_block_end(target, block);
        for (uint64_t slot = block->address + 8; slot < end; slot += 8) {
            uint64_t object = target_uint(target, slot, 8);
            if (fact_is_instance(target, type, object) && (!id || has_id(target, object, id)))
                return object;
        }
    }
    return 0;
}

static void read_identity(struct target *target, struct inspect_thread *out, struct arena *arena)
{
    struct thread_blocks blocks = thread_statics_read(target, out->runtime_thread);
    uint64_t id = find_own_object(target, &blocks, CLR_MANAGED_ID, 0), number, name;
    if (fact_read(target, fact_at(target, CLR_MANAGED_ID, id), CLR_MANAGED_ID_NUMBER, &number))
        out->managed_id = (uint32_t)number;
    if (id)
        out->object = find_own_object(target, &blocks, CLR_MANAGED_THREAD, id);
    if (fact_read(target, fact_at(target, CLR_MANAGED_THREAD, out->object), CLR_MANAGED_THREAD_NAME,
                  &name))
        out->name = object_string(target, name, arena);
    vec_deinit(&blocks);
}

/* Zero if there is none. A hardware exception's record has no object at first. */
static uint64_t current_exception(struct target *target, struct target_value thread)
{
    struct target_value record = fact_field(target, thread, CLR_THREAD_THROWS);
    uint64_t object;
    for (unsigned i = 0;
         i < EXCEPTION_CHAIN_LIMIT && fact_read(target, record, CLR_THROW_EXCEPTION, &object);
         i++) {
        if (object)
            return object;
        record = fact_field(target, record, CLR_THROW_PREVIOUS);
    }
    return 0;
}

/* A thread that has no Thread object yet has no flags, and cannot be in a managed wait. */
static void read_state(struct target *target, struct target_value thread,
                       struct inspect_thread *out)
{
    struct target_value object = fact_at(target, CLR_MANAGED_THREAD, out->object);
    struct target_value wait = fact_field(target, object, CLR_MANAGED_THREAD_WAIT);
    uint64_t flags, count, transition;
    bool is_waiting = fact_read(target, wait, CLR_WAIT_COUNT, &count) && count;
    if (fact_read(target, object, CLR_MANAGED_THREAD_STATE, &flags)) {
        out->is_background = flags & STATE_BACKGROUND;
        out->is_thread_pool = flags & STATE_THREAD_POOL;
        is_waiting = is_waiting || (flags & STATE_WAIT_SLEEP_JOIN);
    }
    if (is_waiting)
        out->state = THREAD_WAITING;
    else if (facts_missing(target, CLR_FEATURE_THREAD_STATES) ||
             !fact_read(target, thread, CLR_THREAD_TRANSITION, &transition))
        out->state = THREAD_UNKNOWN;
    else
        out->state = transition ? THREAD_IN_NATIVE_CODE : THREAD_RUNNING;
}

static void read_managed_side(struct target *target, struct inspect_thread *out,
                              struct arena *arena)
{
    struct target_value thread = fact_at(target, CLR_THREAD, out->runtime_thread);
    read_identity(target, out, arena);
    read_state(target, thread, out);
    out->exception = exception_read(target, current_exception(target, thread), arena);
}

/* This comes last, because a fact may be found missing only at the last thread. */
static void mark_unknown(const struct target *target, struct inspect_threads *threads)
{
    vec_each (thread, threads) {
        if (thread->state == THREAD_NATIVE)
            continue;
        thread->lacks_flags = facts_missing(target, CLR_FEATURE_THREAD_STATES);
        thread->lacks_exception =
            !thread->exception && facts_missing(target, CLR_FEATURE_CURRENT_EXCEPTIONS);
        if (thread->lacks_flags && thread->state != THREAD_WAITING)
            thread->state = THREAD_UNKNOWN;
    }
}

static int by_id(const void *a, const void *b)
{
    return ORDER(((const struct inspect_thread *)a)->id, ((const struct inspect_thread *)b)->id);
}

struct inspect_threads threads_read(struct target *target, struct arena *arena)
{
    struct thread_records records = thread_records_read(target, arena);
    struct inspect_threads threads = {
        arena_array(arena, struct inspect_thread, target->threads.count + records.count)};
    if (!records.is_complete && target->layouts && !facts_missing(target, CLR_FEATURE_THREADS))
        target_warn(target,
                    "the runtime's list of threads cannot be read%s, so names, exceptions and "
                    "locks are missing",
                    records.count ? " to its end" : "");
    vec_each (thread, &target->threads)
        threads.items[threads.count++] = (struct inspect_thread){
            thread->id, .state = records.is_complete ? THREAD_NATIVE : THREAD_UNKNOWN};
    vec_each (record, &records) {
        if (record->thread)
            threads.items[record->thread - target->threads.items].runtime_thread = record->address;
        else if (target->lacks_threads)
            threads.items[threads.count++] = (struct inspect_thread){record->id, record->address};
    }

    for (size_t i = 0; i < threads.count; i++) {
        struct inspect_thread *thread = &threads.items[i];
        struct registers registers =
            i < target->threads.count ? target->threads.items[i].registers : (struct registers){0};
        thread->stack = stack_walk(target, &registers, thread->runtime_thread, arena);
        if (thread->runtime_thread)
            read_managed_side(target, thread, arena);
    }
    vec_sort(&threads, by_id);
    mark_unknown(target, &threads);
    waits_read(target, &threads, arena);
    return threads;
}

void threads_add_native_source(struct target *target, struct inspect_threads *threads)
{
    vec_each (thread, threads)
        stack_add_native_source(target, &thread->stack);
}

const struct inspect_thread *threads_find(const struct inspect_threads *threads, uint32_t id)
{
    size_t at = first_index(i, threads->count, threads->items[i].id >= id);
    return at < threads->count && threads->items[at].id == id ? &threads->items[at] : NULL;
}
