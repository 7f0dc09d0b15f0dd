/* The native side is the runtime's thread.h, and the managed side Thread.NativeAot.cs. */
#include "inspect/threads.h"

#include "base/search.h"
#include "base/text.h"
#include "inspect/thread_records.h"
#include "inspect/value.h"
#include "inspect/waits.h"

enum { EXCEPTION_CHAIN_LIMIT = 64, THREAD_STATICS_SIZE_LIMIT = 1 << 20 };

/* Of Thread._threadState: two values of the public ThreadState, and one of the runtime's own. */
enum { STATE_BACKGROUND = 0x4, STATE_WAIT_SLEEP_JOIN = 0x20, STATE_THREAD_POOL = 0x1000 };

static const char THREAD[] = "System.Threading.Thread";
static const char THREAD_ID[] = "System.Threading.ManagedThreadId";

void threads_prepare(struct target *target)
{
    static const char *const managed[] = {THREAD,   THREAD_ID, "System.Exception",
                                          "string", "nint[]",  "object[]"};
    for (size_t i = 0; i < COUNT_OF(managed); i++)
        layouts_managed(target->layouts, managed[i]);
    layouts_native(target->layouts, "MethodTable");
    layouts_native(target->layouts, "ExInfo");
    struct arena rehearsal = {0};
    thread_records_read(target, &rehearsal);
    arena_deinit(&rehearsal);
    waits_prepare(target);
}

static const struct member *find_static(struct target *target, const char *type, const char *name)
{
    const struct layout *owner = layouts_managed(target->layouts, type);
    for (size_t i = 0; owner && i < owner->statics.count; i++)
        if (text_equal(owner->statics.items[i].name, name))
            return &owner->statics.items[i];
    return NULL;
}

static uint64_t object_array_element(struct target *target, uint64_t array, uint64_t index)
{
    return value_number(target,
                        value_element(target, value_managed(target, "object[]", array), index), "");
}

/* The thread has an array by module, of arrays by type, of objects that hold the fields. */
static uint64_t read_thread_static(struct target *target, struct target_value thread,
                                   const struct member *field)
{
    uint64_t by_type =
        object_array_element(target, value_number(target, thread, "m_pThreadLocalStatics"), 0);
    uint64_t object = object_array_element(target, by_type, field->vaddr);
    return object ? target_uint(target, object + field->offset, 8) : 0;
}

/* Optimised code pools the thread statics in one object, and nothing says where each lies. The
 * thread's id is the only one of its type. Its `Thread` is the one that has that id. */
static uint64_t search_thread_statics(struct target *target, struct target_value thread,
                                      const char *type, uint64_t id)
{
    uint64_t pool =
        value_number(target, thread, "m_pInlinedThreadLocalStatics.m_threadStaticsBase");
    struct target_value header =
        value_native(target, "MethodTable", object_method_table(target, pool));
    uint64_t size = value_number(target, header, "m_uBaseSize");
    for (uint64_t offset = 8; offset + 8 < size && size <= THREAD_STATICS_SIZE_LIMIT; offset += 8) {
        uint64_t object = target_uint(target, pool + offset, 8);
        if (object_is_a(target, object, type) &&
            (!id ||
             value_number(target, value_managed(target, type, object), "_managedThreadId") == id))
            return object;
    }
    return 0;
}

static uint64_t own_object(struct target *target, struct target_value thread, const char *type,
                           const char *name, uint64_t id)
{
    const struct member *field = find_static(target, type, name);
    if (!field || field->static_kind != STATIC_THREAD)
        return search_thread_statics(target, thread, type, id);
    uint64_t object = read_thread_static(target, thread, field);
    return object_is_a(target, object, type) ? object : 0;
}

/* A hardware exception's record has no object at first. */
static uint64_t current_exception(struct target *target, struct target_value thread)
{
    struct target_value record = value_field(target, thread, "m_pExInfoStackHead");
    for (unsigned i = 0; i < EXCEPTION_CHAIN_LIMIT && record.layout; i++) {
        uint64_t object = value_number(target, record, "m_exception");
        if (object)
            return object;
        record = value_field(target, record, "m_pPrevExInfo");
    }
    return 0;
}

static void read_managed_state(struct target *target, struct inspect_thread *out,
                               struct arena *arena)
{
    struct target_value thread = value_native(target, "Thread", out->runtime_thread);
    uint64_t id = own_object(target, thread, THREAD_ID, "t_currentThreadId", 0);
    out->managed_id =
        (uint32_t)value_number(target, value_managed(target, THREAD_ID, id), "_managedThreadId");
    out->object = id ? own_object(target, thread, THREAD, "t_currentThread", id) : 0;
    out->exception = exception_read(target, current_exception(target, thread), arena);

    struct target_value object = value_managed(target, THREAD, out->object);
    uint64_t state = value_number(target, object, "_threadState");
    out->name = object_string(target, value_number(target, object, "_name"), arena);
    out->is_background = state & STATE_BACKGROUND;
    out->is_thread_pool = state & STATE_THREAD_POOL;
    if ((state & STATE_WAIT_SLEEP_JOIN) || value_number(target, object, "_waitInfo._waitedCount"))
        out->state = THREAD_WAITING;
    else
        out->state = value_number(target, thread, "m_pTransitionFrame") ? THREAD_IN_NATIVE_CODE
                                                                        : THREAD_RUNNING;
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
    if (!records.is_complete && target->layouts)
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
            read_managed_state(target, thread, arena);
    }
    vec_sort(&threads, by_id);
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
