/* clock.h: times, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

/* The clock's time, or zero if there is no such clock, as when its thread has ended. */
static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec time;
    if (clock_gettime(clock, &time) != 0)
        return 0;
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

static inline struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / SECOND), (long)(ns % SECOND)};
}

/* The CPU time of a thread of this process, in the kernel's encoding (MAKE_THREAD_CPUCLOCK). */
static inline clockid_t clock_of_thread(uint32_t thread_id)
{
    enum { CPUCLOCK_SCHED = 2, CPUCLOCK_PERTHREAD_MASK = 4 };
    return (clockid_t)(~thread_id << 3 | CPUCLOCK_PERTHREAD_MASK | CPUCLOCK_SCHED);
}
