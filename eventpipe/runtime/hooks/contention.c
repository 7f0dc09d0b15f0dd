/* Lock contention. Every blocking wait of managed code ends in one of two functions, and the stack
 * tells whether it is for a lock. */
#include "eventpipe/runtime/clock.h"
#include "eventpipe/runtime/dispatch.h"
#include "eventpipe/runtime/seam.h"
#include "eventpipe/runtime/threads.h"

#define WAIT "SystemNative_LowLevelMonitor_Wait"
#define TIMED_WAIT "SystemNative_LowLevelMonitor_TimedWait"
NEEDS("contention events", WRAPPED(WAIT) "|" WRAPPED(TIMED_WAIT));

/* A Debug build has about ten frames between the lock and the wait. */
enum { FRAMES_TO_LOCK = 16 };

/* The index of the lock's frame, or `count`. .NET 8 has the second name, and fires no events. */
static size_t find_lock(const struct stack *stack, bool *is_known_to_runtime)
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
    struct thread *thread; /* NULL unless it is for a lock */
    struct event event;
    struct stack stack;
};

static void begin_wait(struct wait *wait)
{
    struct thread *thread = thread_current();
    wait->thread = NULL;
    wait->event = (struct event){EVENT_CONTENTION_START};
    if (!thread)
        return;
    capture_here(thread, FRAMES_TO_LOCK, &wait->stack);
    size_t first = find_lock(&wait->stack, &wait->event.is_known_to_runtime);
    if (first == wait->stack.count)
        return;
    capture_here(thread, FRAME_LIMIT, &wait->stack);
    event_set_stack(&wait->event, &wait->stack, first);
    dispatch_from_hook(wait->thread = thread, WANT_CONTENTION, &wait->event);
}

static void end_wait(struct wait *wait)
{
    wait->event.kind = EVENT_CONTENTION_STOP;
    wait->event.contention_ns = clock_now() - wait->event.time_ns;
    dispatch_from_hook(wait->thread, WANT_CONTENTION, &wait->event);
}

/* Otherwise the wrappers end in a jump, and are in no stack. */
WRAPPER(WAIT, void, wait, void *monitor);
WRAPPER(TIMED_WAIT, int32_t, timed_wait, void *monitor, int32_t milliseconds);

__attribute__((noinline)) static void watch_wait(void *monitor)
{
    struct wait wait;
    begin_wait(&wait);
    real_wait(monitor);
    end_wait(&wait);
}

__attribute__((noinline)) static int32_t watch_timed_wait(void *monitor, int32_t milliseconds)
{
    struct wait wait;
    begin_wait(&wait);
    int32_t was_signalled = real_timed_wait(monitor, milliseconds);
    end_wait(&wait);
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
