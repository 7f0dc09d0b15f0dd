/* Lock contention. Every blocking wait of managed code ends in one of two functions, and the stack
 * tells whether it is for a lock. */
#include "agent/clock.h"
#include "agent/dispatch.h"
#include "agent/hook_point.h"
#include "agent/threads.h"

NEEDS("contention events", WRAPPED(CLR_LINK_WAIT) "|" WRAPPED(CLR_LINK_TIMED_WAIT));

/* A Debug build has about ten frames between the lock and the wait, and the agent adds five. */
enum { FRAMES_TO_LOCK = 20 };

/* The index of the lock's frame, or `count`. .NET 8 has the second name, and fires no events. */
static size_t find_lock(const struct captured_stack *stack, bool *is_known_to_runtime)
{
    size_t i = stack_first_managed(stack, 0);
    for (; i < stack->count && i < FRAMES_TO_LOCK; i++) {
        if (!frame_name_begins(stack->frames[i], "System.Threading.Lock.Try"))
            continue;
        *is_known_to_runtime =
            frame_name_begins(stack->frames[i], "System.Threading.Lock.TryEnter");
        return i;
    }
    return stack->count;
}

struct wait {
    uint64_t start_ns; /* zero unless it is for a lock */
    bool is_known_to_runtime;
};

static void begin_wait(void *context)
{
    struct wait *wait = context;
    struct agent_thread *thread = thread_current();
    struct captured_stack stack;
    capture_here(thread, FRAMES_TO_LOCK, &stack);
    size_t first = find_lock(&stack, &wait->is_known_to_runtime);
    if (first == stack.count)
        return;
    struct event event = {EVENT_CONTENTION_START, .is_known_to_runtime = wait->is_known_to_runtime};
    capture_here(thread, FRAME_LIMIT, &stack);
    event_set_stack(&event, &stack, first);
    dispatch_from_hook(thread, WANT_CONTENTION, &event);
    wait->start_ns = event.time_ns;
}

static void end_wait(void *context)
{
    const struct wait *wait = context;
    struct event event = {EVENT_CONTENTION_STOP, .is_known_to_runtime = wait->is_known_to_runtime,
                          .contention_ns = clock_now() - wait->start_ns};
    dispatch_from_hook(thread_current(), WANT_CONTENTION, &event);
}

/* Otherwise the wrappers end in a jump, and are in no stack. */
WRAPPER(CLR_LINK_WAIT, void, wait, void *monitor);
WRAPPER(CLR_LINK_TIMED_WAIT, int32_t, timed_wait, void *monitor, int32_t milliseconds);

__attribute__((noinline)) static void watch_wait(void *monitor)
{
    struct wait wait = {0};
    thread_run_hook(begin_wait, &wait);
    real_wait(monitor);
    if (wait.start_ns)
        thread_run_hook(end_wait, &wait);
}

__attribute__((noinline)) static int32_t watch_timed_wait(void *monitor, int32_t milliseconds)
{
    struct wait wait = {0};
    thread_run_hook(begin_wait, &wait);
    int32_t was_signalled = real_timed_wait(monitor, milliseconds);
    if (wait.start_ns)
        thread_run_hook(end_wait, &wait);
    return was_signalled;
}

void wrap_wait(void *monitor)
{
    (dispatch_wants(WANT_CONTENTION) ? watch_wait : real_wait)(monitor);
}

int32_t wrap_timed_wait(void *monitor, int32_t milliseconds)
{
    return (dispatch_wants(WANT_CONTENTION) ? watch_timed_wait : real_timed_wait)(monitor,
                                                                                  milliseconds);
}
