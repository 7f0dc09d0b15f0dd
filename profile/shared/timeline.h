/* timeline.h: single samples with their times, as Sentry wants them.
 *
 * Sentry's flame graph weighs a stack by its count of samples. So each thread gets a tick for each
 * 101st of a second that its samples stand for, whether it ran or waited. */
#pragma once

#include "profile/shared/profile.h"

#define TICK_PERIOD (NANOSECONDS_PER_SECOND / 101)

struct tick {
    int64_t time;
    uint32_t thread;
    uint32_t stack; /* empty where the thread was not seen */
};

/* Adds the ticks that a sample stands for. A thread's samples must come in order of time. Those
 * without a weight are thinned by time. `may_skip` says that the thread is not sampled all the
 * time, so that the stack before a gap must not be taken to last through it. */
void timeline_add(struct profile *profile, const struct sample *sample, bool may_skip);
/* Whether samples of this kind belong to the profile's `timeline_views`. If those hold both views
 * of time, the timeline takes the wall clock's samples where the source has any. */
bool timeline_takes(const struct profile *profile, enum sample_kind kind);
/* Adds a sample wherever the profile's output needs it: to the timeline, or to the totals. */
void profile_record(struct profile *profile, const struct sample *sample);
/* Puts all ticks in order of time. Nothing may be added afterwards. */
void timeline_sort(struct profile *profile);

static inline struct tick *timeline_ticks(const struct profile *profile)
{
    return (struct tick *)profile->ticks.data;
}

static inline size_t timeline_count(const struct profile *profile)
{
    return profile->ticks.size / sizeof(struct tick);
}
