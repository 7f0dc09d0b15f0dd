#include "profile/core/timeline.h"

#include <stdlib.h>

#define LONGEST_IDLE_RUN (5 * NANOSECONDS_PER_SECOND)

static void append(struct profile *profile, struct profile_thread *thread, struct tick tick)
{
    sink_add(&profile->ticks, &tick, sizeof tick);
    thread->last_tick = profile->ticks.failed ? 0 : timeline_count(profile);
    profile->lost += profile->ticks.failed;
    profile->ticks.failed = false;
}

/* A sample may come half a period early, so that a sampler at the same rate loses none to jitter.
 */
static bool is_due(struct profile_thread *thread, int64_t time)
{
    if (thread->last_tick && time < thread->due_time)
        return false;
    int64_t earliest = time - TICK_PERIOD / 2;
    bool is_behind = !thread->last_tick || time - thread->due_time > TICK_PERIOD;
    thread->due_time = (is_behind ? earliest : thread->due_time) + TICK_PERIOD;
    return true;
}

void timeline_add(struct profile *profile, const struct sample *sample, bool may_skip)
{
    if (profile_lost_parts(profile))
        return;
    struct profile_thread *thread = rowset_row(&profile->threads, sample->thread);
    int64_t period = profile->period > TICK_PERIOD ? profile->period : TICK_PERIOD;
    if (may_skip && thread->last_tick && sample->time - thread->last_time > 3 * period)
        append(profile, thread, (struct tick){thread->last_time + period, sample->thread});
    if (!is_due(thread, sample->time))
        return;

    struct tick *last = thread->last_tick ? &timeline_ticks(profile)[thread->last_tick - 1] : NULL;
    bool repeats = sample->is_waiting && last && last->stack == sample->stack &&
                   thread->run_length && sample->time - thread->run_start < LONGEST_IDLE_RUN;
    if (!repeats) {
        thread->run_start = sample->time;
        thread->run_length = 0;
    }
    if (thread->run_length >= 2 && last)
        last->time = sample->time;
    else
        append(profile, thread, (struct tick){sample->time, sample->thread, sample->stack});
    thread->run_length += sample->is_waiting;
    thread->last_time = sample->time;
}

static int compare_ticks(const void *left, const void *right)
{
    const struct tick *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->thread > b->thread) - (a->thread < b->thread);
}

void timeline_sort(struct profile *profile)
{
    if (timeline_count(profile))
        qsort(timeline_ticks(profile), timeline_count(profile), sizeof(struct tick), compare_ticks);
}
