#include "eventpipe/runtime/hooks/allocations.h"

#include <errno.h>
#include <math.h>

#include "eventpipe/runtime/dispatch.h"
#include "eventpipe/runtime/managed.h"
#include "eventpipe/runtime/seam.h"
#include "eventpipe/runtime/threads.h"
#include "eventpipe/runtime/utf16.h"

#define FIRE_SAMPLED "_Z24FireEtwAllocationSampledjtPKvPKDsS0_mm" NEW_GUIDS("S5_")
#define IS_ENABLED "_Z24IsRuntimeProviderEnabledhm"
#define ALLOCATED_BYTES "RhGetAllocatedBytesForCurrentThread"
#define DRAWS_SAMPLES "_Z21FireAllocationSampled14GC_ALLOC_FLAGSmmP6Object"

/* Present if the runtime draws samples itself. */
void fire_allocation_sampled(void) FROM_RUNTIME(DRAWS_SAMPLES);
uint64_t allocated_bytes(void) FROM_RUNTIME(ALLOCATED_BYTES);
NEEDS("allocation samples", WRAPPED(FIRE_SAMPLED) "|!" DRAWS_SAMPLES);
NEEDS("allocation samples", WRAPPED(IS_ENABLED) "|!" DRAWS_SAMPLES);
NEEDS("allocation samples", WRAPPED("RhpGcAlloc") "|" DRAWS_SAMPLES);
NEEDS("allocation samples", ALLOCATED_BYTES "|" DRAWS_SAMPLES);

enum { GC_ALLOC_PINNED_OBJECT_HEAP = 64, LARGE_OBJECT_SIZE = 85000 };
/* What the collector gives a thread at a time, at most. */
enum { ALLOCATION_QUANTUM = 8192 };

#define LOG_OF_MISS (-1.0 / ALLOCATION_SAMPLING_MEAN * (1 + 0.5 / ALLOCATION_SAMPLING_MEAN))

static double chance_of_size(uint64_t size)
{
    return -expm1((double)size * LOG_OF_MISS);
}

double allocation_weight(uint64_t size)
{
    return (double)size / chance_of_size(size);
}

bool type_name_in_utf16(uint64_t method_table, uint16_t out[NAME_SIZE_LIMIT])
{
    char name[NAME_SIZE_LIMIT];
    return utf16_from_utf8(name, aotsym_type_name(method_table, name), out);
}

__attribute__((noinline)) static void report(struct event *event)
{
    struct thread *thread = thread_current();
    struct stack stack;
    if (!thread)
        return;
    int saved_errno = errno;
    capture_here(thread, FRAME_LIMIT, &stack);
    event_set_stack(event, &stack, stack_first_managed(&stack, 0));
    dispatch_from_hook(thread, WANT_ALLOCATIONS, event);
    errno = saved_errno;
}

WRAPPER(IS_ENABLED, bool, is_enabled, uint8_t level, uint64_t keyword)
{
    return (keyword == KEYWORD_ALLOCATION_SAMPLING && dispatch_wants(WANT_ALLOCATIONS)) ||
           real_is_enabled(level, keyword);
}

WRAPPER(FIRE_SAMPLED, uint32_t, fire_sampled, uint32_t heap, uint16_t instance, uint64_t type,
        const uint16_t *no_name, uint64_t address, uint64_t size, uint64_t offset,
        const void *activity, const void *related)
{
    if (dispatch_wants(WANT_ALLOCATIONS))
        report(&(struct event){EVENT_ALLOCATION, .is_known_to_runtime = true,
                               .allocation = {type, address, size, offset, heap}});
    uint16_t name[NAME_SIZE_LIMIT];
    return real_fire_sampled(heap, instance, type, type_name_in_utf16(type, name) ? name : no_name,
                             address, size, offset, activity, related);
}

/* Older runtimes show us only the allocations that need more memory from the collector. */
static bool samples_slow_path(void)
{
    return dispatch_wants(WANT_ALLOCATIONS) && !fire_allocation_sampled && allocated_bytes;
}

static __thread struct {
    uint64_t counted_bytes; /* what the thread had allocated after its last visit here */
    uint64_t unseen_bytes;  /* what it allocated on the fast path and no object stands for yet */
    bool has_no_quantum;    /* the last object filled all that it was given */
} slow_path;

/* A small object comes here when it crosses the end of the thread's quantum, which it does in
 * proportion to its size. So it stands for all that the quantum held. Any other object would have
 * come here anyway, and stands for itself. */
static uint64_t bytes_behind(uint64_t size, uint64_t before, bool is_chosen_by_size)
{
    uint64_t fast_bytes = before - slow_path.counted_bytes;
    if (fast_bytes <= 2 * (uint64_t)ALLOCATION_QUANTUM) /* else tracing has just begun */
        slow_path.unseen_bytes += fast_bytes;
    slow_path.counted_bytes = allocated_bytes();
    bool had_no_quantum = slow_path.has_no_quantum;
    if (size < LARGE_OBJECT_SIZE) /* else it lies elsewhere, and the quantum is as it was */
        slow_path.has_no_quantum = size >= ALLOCATION_QUANTUM;
    if (!is_chosen_by_size || size >= ALLOCATION_QUANTUM || had_no_quantum)
        return size;
    uint64_t taken = slow_path.unseen_bytes < ALLOCATION_SAMPLING_MEAN / 2
                         ? slow_path.unseen_bytes
                         : ALLOCATION_SAMPLING_MEAN / 2;
    slow_path.unseen_bytes -= taken;
    return size + taken;
}

struct allocation {
    uint64_t type, length, bytes_before;
    uint32_t flags;
    bool is_chosen_by_size;
};

/* Draws so that the usual estimators, which expect .NET 10's samples, give the bytes behind it. */
static void draw(const struct allocation *allocation, uint64_t object)
{
    struct thread *thread = thread_current();
    if (!thread || !object)
        return;
    uint64_t size = managed_size(allocation->type, allocation->length);
    uint64_t bytes = bytes_behind(size, allocation->bytes_before, allocation->is_chosen_by_size);
    if (random_fraction(&thread->random_state) * allocation_weight(size) > (double)bytes)
        return;
    double offset =
        log1p(-random_fraction(&thread->random_state) * chance_of_size(size)) / LOG_OF_MISS;
    uint32_t heap = allocation->flags & GC_ALLOC_PINNED_OBJECT_HEAP ? 2 : size >= LARGE_OBJECT_SIZE;
    report(
        &(struct event){EVENT_ALLOCATION,
                        .allocation = {allocation->type, object, size,
                                       offset < (double)size ? (uint64_t)offset : size - 1, heap}});
}

WRAPPER("RhpGcAlloc", uint64_t, allocate, uint64_t type, uint32_t flags, uint64_t length,
        void *frame)
{
    if (!samples_slow_path())
        return real_allocate(type, flags, length, frame);
    struct allocation allocation = {type, length, allocated_bytes(), flags, true};
    uint64_t object = real_allocate(type, flags, length, frame);
    draw(&allocation, object);
    return object;
}

/* For arrays that are pinned or left uninitialised. */
WRAPPER("RhAllocateNewArray", void, allocate_array, uint64_t type, uint32_t length, uint32_t flags,
        uint64_t *out)
{
    if (!samples_slow_path()) {
        real_allocate_array(type, length, flags, out);
        return;
    }
    struct allocation allocation = {type, length, allocated_bytes(), flags, false};
    real_allocate_array(type, length, flags, out);
    draw(&allocation, *out);
}
