/* clock.h: time for durations and deadlines. */
#pragma once

#include <time.h>

/* Counts from an arbitrary moment, and never goes back. */
static inline double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
