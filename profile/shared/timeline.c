#include "profile/shared/timeline.h"

#include <stdlib.h>

#include "profile/shared/view.h"

/* A sample stands for no more, whatever its weight. The process may have been stopped for hours. */
enum { MOST_TICKS_OF_A_SAMPLE = 1024 };

static void append(struct profile *profile, struct tick tick)
{
    sink_add(&profile->ticks, &tick, sizeof tick);
    profile->lost += profile->ticks.failed;
    profile->ticks.failed = false;
}

/* A sample may come half a period early, so that a sampler at the same rate loses none to jitter.
 */
static int64_t ticks_by_time(struct profile_thread *thread, int64_t time)
{
    if (thread->has_ticks && time < thread->due_time)
        return 0;
    int64_t earliest = time - TICK_PERIOD / 2;
    bool is_behind = !thread->has_ticks || time - thread->due_time > TICK_PERIOD;
    thread->due_time = (is_behind ? earliest : thread->due_time) + TICK_PERIOD;
    return 1;
}

/* The thread's weights so far, rounded to whole periods, less the ticks that it has had. */
static int64_t ticks_by_weight(struct profile_thread *thread, double weight, int64_t period)
{
    int64_t most = MOST_TICKS_OF_A_SAMPLE * period;
    thread->weight_ahead += weight < (double)most ? (int64_t)weight : most;
    int64_t count = (thread->weight_ahead + period / 2) / period;
    thread->weight_ahead -= count * period;
    return count;
}

void timeline_add(struct profile *profile, const struct sample *sample, bool may_skip)
{
    if (profile_lost_parts(profile))
        return;
    struct profile_thread *thread = rowset_row(&profile->threads, sample->thread);
    int64_t period = profile->period > TICK_PERIOD ? profile->period : TICK_PERIOD;
    int64_t count = sample->amount.value > 0 ? ticks_by_weight(thread, sample->amount.value, period)
                                             : ticks_by_time(thread, sample->time);
    if (!count)
        return;

    /* A late sample stands for the periods before it too, as far back as the thread's last tick. */
    int64_t room = sample->time - (thread->has_ticks ? thread->last_time : 0);
    if (room < count)
        count = 1;
    int64_t step = room / count < period ? room / count : period;
    int64_t first_time = sample->time - (count - 1) * step;
    if (may_skip && thread->has_ticks && first_time - thread->last_time > 3 * period)
        append(profile, (struct tick){thread->last_time + period, sample->thread});
    for (int64_t i = 0; i < count; i++)
        append(profile, (struct tick){first_time + i * step, sample->thread, sample->stack});
    thread->has_ticks = true;
    thread->last_time = sample->time;
}

static enum view view_for(const struct profile *profile, enum sample_kind kind)
{
    bool wants_wall = profile->timeline_views & VIEW_BIT(VIEW_WALL);
    bool has_wall = profile->has_wall_clock || kind != KIND_CPU;
    return wants_wall && has_wall ? VIEW_WALL : VIEW_CPU;
}

bool timeline_takes(const struct profile *profile, enum sample_kind kind)
{
    return view_infos[view_for(profile, kind)].kinds & 1U << kind;
}

void profile_record(struct profile *profile, const struct sample *sample)
{
    if (!profile->timeline_views) {
        profile_add(profile, sample);
    } else if (timeline_takes(profile, sample->kind)) {
        timeline_add(profile, sample, view_for(profile, sample->kind) == VIEW_CPU);
        profile->kinds_seen[sample->kind]++;
    }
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
