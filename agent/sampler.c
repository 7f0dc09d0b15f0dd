/* The sampler's thread, and the functions of subscriber.h that start and stop it. */
#include <sys/prctl.h>

#include "agent/clock.h"
#include "agent/dispatch.h"
#include "agent/images.h"
#include "agent/interrupt.h"
#include "agent/threads.h"

/* How soon a library is noticed, or a thread that it started, or its handler for our signal. */
#define RESCAN_INTERVAL_NS (100 * MILLISECOND)
/* Looking for threads that block the signal takes a system call for each thread. */
#define UNREACHED_INTERVAL_NS (500 * MILLISECOND)
#define SHORTEST_DRAIN_INTERVAL_NS (4 * MILLISECOND)
#define ANSWER_POLL_NS (100 * MICROSECOND)

static pthread_cond_t changed;
static bool has_thread;
static uint64_t wall_interval_ns, cpu_interval_ns;
static unsigned first_rounds; /* in progress, for new subscribers; the sampler waits for them */

static uint64_t next_multiple(uint64_t time_ns, uint64_t interval_ns)
{
    return interval_ns ? (time_ns / interval_ns + 1) * interval_ns : UINT64_MAX;
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void refresh_images_and_lock(void)
{
    bool is_new = images_refresh();
    pthread_mutex_lock(&agent_lock);
    if (is_new)
        wall_clock_retry_cut_stacks();
}

static bool is_sampling(void)
{
    return wall_interval_ns || cpu_interval_ns;
}

static void set_clocks(void)
{
    cpu_clock_set(cpu_interval_ns, is_sampling() ? interrupt_signal() : 0);
}

static uint64_t drain_interval_ns(void)
{
    if (cpu_interval_ns && cpu_interval_ns < SHORTEST_DRAIN_INTERVAL_NS)
        return SHORTEST_DRAIN_INTERVAL_NS;
    return cpu_interval_ns;
}

static void rescan(void)
{
    pthread_mutex_unlock(&agent_lock);
    refresh_images_and_lock();
    if (is_sampling())
        threads_rescan();
    set_clocks();
}

static void *run_sampler(void *unused)
{
    prctl(PR_SET_NAME, "aotsym sampler");
    pthread_mutex_lock(&agent_lock);
    for (uint64_t rescanned_ns = 0, round_ns = 0, rested_ns = 0;;) {
        while (!dispatch_has_subscribers() || first_rounds)
            pthread_cond_wait(&changed, &agent_lock);

        uint64_t now_ns = clock_now();
        if (now_ns >= next_multiple(round_ns, wall_interval_ns) && now_ns >= rested_ns) {
            uint64_t cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
            round_ns = now_ns;
            wall_clock_round(now_ns);
            /* With too many threads for the rate, the rounds take half the time and no more. */
            rested_ns = now_ns + 2 * (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
        }
        cpu_clock_drain();
        cpu_clock_note_idle_threads(now_ns);
        if (now_ns >= next_multiple(rescanned_ns, RESCAN_INTERVAL_NS)) {
            if (now_ns >= next_multiple(rescanned_ns, UNREACHED_INTERVAL_NS))
                cpu_clock_report_unreached_threads();
            rescanned_ns = now_ns;
            rescan();
        }

        uint64_t due_ns = next_multiple(round_ns, wall_interval_ns);
        if (due_ns < rested_ns)
            due_ns = rested_ns;
        due_ns = earlier(due_ns, next_multiple(now_ns, drain_interval_ns()));
        due_ns = earlier(due_ns, next_multiple(now_ns, RESCAN_INTERVAL_NS));
        struct timespec due = timespec_of(due_ns);
        pthread_cond_timedwait(&changed, &agent_lock, &due);
    }
    return unused;
}

static bool start_thread(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&changed, &attributes);
    pthread_condattr_destroy(&attributes);
    has_thread = thread_start_own(run_sampler);
    return has_thread;
}

static void adjust_to_subscribers(void)
{
    cpu_interval_ns = dispatch_interval(EVENT_CPU_SAMPLE);
    wall_interval_ns = dispatch_interval(EVENT_WALL_SAMPLE);
    set_clocks();
    pthread_cond_signal(&changed);
}

/* dotnet-stack listens for 10 ms, and shows only threads that gave two samples in that time. */
static void send_first_samples(struct subscriber *subscriber)
{
    first_rounds++;
    wall_clock_round(clock_now());
    for (uint64_t pause_ns = ANSWER_POLL_NS; wall_clock_awaits_answers(clock_now());) {
        struct timespec pause = timespec_of(pause_ns);
        pause_ns = earlier(2 * pause_ns, 5 * MILLISECOND);
        pthread_mutex_unlock(&agent_lock);
        nanosleep(&pause, NULL);
        pthread_mutex_lock(&agent_lock);
    }
    wall_clock_send_last_stacks(subscriber);
    wall_clock_send_last_stacks(subscriber);
    first_rounds--;
    pthread_cond_signal(&changed);
}

struct attachment {
    struct subscriber *subscriber;
    bool ok;
};

static void attach(void *context)
{
    struct attachment *attachment = context;
    struct subscriber *subscriber = attachment->subscriber;
    refresh_images_and_lock();
    attachment->ok = (has_thread || start_thread()) && dispatch_add(subscriber);
    if (attachment->ok) {
        if (!is_sampling())
            threads_invalidate_foreign();
        if (subscriber->cpu_interval_ns || subscriber->wall_interval_ns)
            threads_rescan();
        adjust_to_subscribers();
    }
    if (attachment->ok && subscriber->wall_interval_ns)
        send_first_samples(subscriber);
    pthread_mutex_unlock(&agent_lock);
}

bool aotsym_subscribe(struct subscriber *subscriber)
{
    struct attachment attachment = {subscriber};
    aotsym_run_on_side_stack(attach, &attachment);
    return attachment.ok;
}

/* `leaving` is a subscriber to remove afterwards, or NULL. */
static void flush(void *leaving)
{
    pthread_mutex_lock(&agent_lock);
    cpu_clock_drain();
    wall_clock_report();
    if (leaving) {
        cpu_clock_report_unreached_threads();
        dispatch_remove(leaving);
        adjust_to_subscribers();
    }
    pthread_mutex_unlock(&agent_lock);
}

void aotsym_subscribers_flush(void)
{
    aotsym_run_on_side_stack(flush, NULL);
}

void aotsym_unsubscribe(struct subscriber *subscriber)
{
    aotsym_run_on_side_stack(flush, subscriber);
}
