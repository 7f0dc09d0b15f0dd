#include "agent/runtime_eventpipe/writes.h"

#include <stdatomic.h>

#include "agent/clock.h"
#include "agent/hook_point.h"

void pipe_await_writers(void *session) FROM_RUNTIME(CLR_LINK_EP_AWAIT_WRITERS);

enum { COUNTER_COUNT = 64, CACHE_LINE_SIZE = 64 };

/* Threads seldom share one, so they neither slow each other nor keep it above zero. */
static struct {
    _Alignas(CACHE_LINE_SIZE) atomic_uint writes;
} counters[COUNTER_COUNT];

static __thread atomic_uint *own_counter;

void writes_enter(void)
{
    static atomic_uint next;
    if (!own_counter)
        own_counter = &counters[next++ % COUNTER_COUNT].writes;
    ++*own_counter;
}

void writes_leave(void)
{
    --*own_counter;
}

void writes_await(void)
{
    /* In such a runtime a write may wait for room in another session, whose end needs the lock that
     * our caller holds. */
    if (pipe_await_writers)
        return;
    struct timespec pause = timespec_of(50 * MICROSECOND);
    atomic_thread_fence(memory_order_seq_cst);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        while (counters[i].writes)
            nanosleep(&pause, NULL);
}
