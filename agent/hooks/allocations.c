#include "agent/hooks/allocations.h"

#include <math.h>

#include "agent/dispatch.h"
#include "agent/hook_point.h"
#include "agent/managed.h"
#include "agent/threads.h"
#include "base/unicode.h"

/* Present if the runtime draws samples itself. */
void fire_allocation_sampled(void) FROM_RUNTIME(CLR_LINK_DRAWS_SAMPLES);
uint64_t allocated_bytes(void) FROM_RUNTIME(CLR_LINK_ALLOCATED_BYTES);
NEEDS("allocation samples", WRAPPED(CLR_LINK_FIRE_ALLOCATION_SAMPLED) "|!" CLR_LINK_DRAWS_SAMPLES);
NEEDS("allocation samples", WRAPPED(CLR_LINK_IS_PROVIDER_ENABLED) "|!" CLR_LINK_DRAWS_SAMPLES);
NEEDS("allocation samples", WRAPPED(CLR_LINK_ALLOCATE) "|" CLR_LINK_DRAWS_SAMPLES);
NEEDS("allocation samples", CLR_LINK_ALLOCATED_BYTES "|" CLR_LINK_DRAWS_SAMPLES);

enum { GC_ALLOC_PINNED_OBJECT_HEAP = 64, LARGE_OBJECT_SIZE = 85000 };
enum { SMALL_HEAP, LARGE_HEAP, PINNED_HEAP };
/* What the collector gives a thread at a time, at most. */
enum { ALLOCATION_QUANTUM = 8192 };

/* The logarithm of the chance that one byte is not sampled, by the first two terms of its series.
 */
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

static void report(struct event event)
{
    struct agent_thread *thread = thread_current();
    struct captured_stack stack;
    capture_here(thread, FRAME_LIMIT, &stack);
    event_set_stack(&event, &stack, stack_first_managed(&stack, 0));
    dispatch_from_hook(thread, WANT_ALLOCATIONS, &event);
}

bool allocation_samples_are_biased(void)
{
    return !fire_allocation_sampled;
}

WRAPPER(CLR_LINK_IS_PROVIDER_ENABLED, bool, is_enabled, uint8_t level, uint64_t keyword)
{
    return (keyword == KEYWORD_ALLOCATION_SAMPLING && dispatch_wants(WANT_ALLOCATIONS)) ||
           real_is_enabled(level, keyword);
}

WRAPPER(CLR_LINK_FIRE_ALLOCATION_SAMPLED, uint32_t, fire_sampled, uint32_t heap, uint16_t instance,
        uint64_t type, const uint16_t *no_name, uint64_t address, uint64_t size, uint64_t offset,
        const void *activity, const void *related);

/* Its arguments and result. */
struct runtime_sample {
    uint32_t heap;
    uint16_t instance;
    uint64_t type;
    const uint16_t *no_name;
    uint64_t address, size, offset;
    const void *activity, *related;
    uint32_t result;
};

static void pass_on_sample(void *context)
{
    struct runtime_sample *s = context;
    if (dispatch_wants(WANT_ALLOCATIONS) && thread_current())
        report((struct event){EVENT_ALLOCATION, .is_known_to_runtime = true,
                              .allocation = {s->type, s->address, s->size, s->offset, s->heap}});
    uint16_t name[NAME_SIZE_LIMIT];
    s->result = real_fire_sampled(s->heap, s->instance, s->type,
                                  type_name_in_utf16(s->type, name) ? name : s->no_name, s->address,
                                  s->size, s->offset, s->activity, s->related);
}

uint32_t wrap_fire_sampled(uint32_t heap, uint16_t instance, uint64_t type, const uint16_t *no_name,
                           uint64_t address, uint64_t size, uint64_t offset, const void *activity,
                           const void *related)
{
    struct runtime_sample sample = {heap, instance, type,     no_name, address,
                                    size, offset,   activity, related};
    aotsym_run_on_side_stack(pass_on_sample, &sample);
    return sample.result;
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
    uint64_t object;
};

static void report_drawn(void *context)
{
    const struct allocation *allocation = context;
    uint64_t size = managed_size(allocation->type, allocation->length);
    double fraction = random_fraction(&thread_current()->random_state);
    double offset = log1p(-fraction * chance_of_size(size)) / LOG_OF_MISS;
    uint32_t heap = size >= LARGE_OBJECT_SIZE ? LARGE_HEAP : SMALL_HEAP;
    if (allocation->flags & GC_ALLOC_PINNED_OBJECT_HEAP)
        heap = PINNED_HEAP;
    report(
        (struct event){EVENT_ALLOCATION,
                       .allocation = {allocation->type, allocation->object, size,
                                      offset < (double)size ? (uint64_t)offset : size - 1, heap}});
}

/* Draws so that the usual estimators, which expect .NET 10's samples, give the bytes behind it. */
static void draw(struct allocation *allocation, uint64_t object)
{
    struct agent_thread *thread = thread_current();
    if (!thread || !object)
        return;
    uint64_t size = managed_size(allocation->type, allocation->length);
    uint64_t bytes = bytes_behind(size, allocation->bytes_before, allocation->is_chosen_by_size);
    allocation->object = object;
    if (random_fraction(&thread->random_state) * allocation_weight(size) <= (double)bytes)
        thread_run_hook(report_drawn, allocation);
}

WRAPPER(CLR_LINK_ALLOCATE, uint64_t, allocate, uint64_t type, uint32_t flags, uint64_t length,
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
WRAPPER(CLR_LINK_ALLOCATE_ARRAY, void, allocate_array, uint64_t type, uint32_t length,
        uint32_t flags, uint64_t *out)
{
    if (!samples_slow_path()) {
        real_allocate_array(type, length, flags, out);
        return;
    }
    struct allocation allocation = {type, length, allocated_bytes(), flags, false};
    real_allocate_array(type, length, flags, out);
    draw(&allocation, *out);
}
