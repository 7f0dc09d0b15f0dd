/* The sampler's thread, and the functions of outlet.h that start and stop it. */
#include <sys/prctl.h>

#include "agent/clock.h"
#include "agent/dispatch.h"
#include "agent/images.h"
#include "agent/interrupt.h"
#include "agent/threads.h"

/* How soon a library is noticed, or a thread that it started, or its handler for our signal. */
#define SURVEY_INTERVAL_NS (100 * MILLISECOND)
/* Looking for threads that block the signal takes a system call for each thread. */
#define UNREACHED_INTERVAL_NS (500 * MILLISECOND)
#define SHORTEST_DRAIN_INTERVAL_NS (4 * MILLISECOND)
#define ANSWER_POLL_NS (100 * MICROSECOND)

static pthread_cond_t changed;
static bool has_thread;
static uint64_t wall_interval_ns, cpu_interval_ns;
static unsigned introductions; /* in progress; the rounds wait for them */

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
    pthread_mutex_lock(&core_lock);
    if (is_new)
        wall_clock_doubt_cut_stacks();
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
    return cpu_interval_ns && cpu_interval_ns < SHORTEST_DRAIN_INTERVAL_NS
               ? SHORTEST_DRAIN_INTERVAL_NS
               : cpu_interval_ns;
}

static void survey(void)
{
    pthread_mutex_unlock(&core_lock);
    refresh_images_and_lock();
    if (is_sampling())
        threads_survey();
    set_clocks();
}

static void *run_sampler(void *unused)
{
    prctl(PR_SET_NAME, "aotsym sampler");
    pthread_mutex_lock(&core_lock);
    for (uint64_t surveyed_ns = 0, round_ns = 0, rested_ns = 0;;) {
        while (!dispatch_has_outlets() || introductions)
            pthread_cond_wait(&changed, &core_lock);

        uint64_t now_ns = clock_now();
        if (now_ns >= next_multiple(round_ns, wall_interval_ns) && now_ns >= rested_ns) {
            uint64_t cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
            wall_clock_round(round_ns = now_ns);
            /* With too many threads for the rate, the rounds take half the time and no more. */
            rested_ns = now_ns + 2 * (clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
        }
        cpu_clock_drain();
        cpu_clock_note_idle_threads(now_ns);
        if (now_ns >= next_multiple(surveyed_ns, SURVEY_INTERVAL_NS)) {
            if (now_ns >= next_multiple(surveyed_ns, UNREACHED_INTERVAL_NS))
                cpu_clock_report_unreached_threads();
            surveyed_ns = now_ns;
            survey();
        }

        uint64_t due_ns = next_multiple(round_ns, wall_interval_ns);
        due_ns = earlier(due_ns > rested_ns ? due_ns : rested_ns,
                         earlier(next_multiple(now_ns, drain_interval_ns()),
                                 next_multiple(now_ns, SURVEY_INTERVAL_NS)));
        struct timespec due = timespec_of(due_ns);
        pthread_cond_timedwait(&changed, &core_lock, &due);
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
    return has_thread = thread_start_own(run_sampler);
}

static void adjust_to_outlets(void)
{
    cpu_interval_ns = dispatch_interval(EVENT_CPU_SAMPLE);
    wall_interval_ns = dispatch_interval(EVENT_WALL_SAMPLE);
    set_clocks();
    pthread_cond_signal(&changed);
}

/* dotnet-stack listens for 10 ms, and shows only threads that gave two samples in that time. */
static void introduce_threads(struct outlet *outlet)
{
    introductions++;
    wall_clock_round(clock_now());
    for (uint64_t pause_ns = ANSWER_POLL_NS; wall_clock_awaits_answers(clock_now());) {
        struct timespec pause = timespec_of(pause_ns);
        pause_ns = earlier(2 * pause_ns, 5 * MILLISECOND);
        pthread_mutex_unlock(&core_lock);
        nanosleep(&pause, NULL);
        pthread_mutex_lock(&core_lock);
    }
    wall_clock_introduce(outlet);
    wall_clock_introduce(outlet);
    introductions--;
    pthread_cond_signal(&changed);
}

struct attachment {
    struct outlet *outlet;
    bool ok;
};

static void attach(void *context)
{
    struct attachment *attachment = context;
    struct outlet *outlet = attachment->outlet;
    refresh_images_and_lock();
    attachment->ok = (has_thread || start_thread()) && dispatch_add(outlet);
    if (attachment->ok) {
        if (!is_sampling())
            threads_doubt_guests();
        if (outlet->cpu_interval_ns || outlet->wall_interval_ns)
            threads_survey();
        adjust_to_outlets();
    }
    if (attachment->ok && outlet->wall_interval_ns)
        introduce_threads(outlet);
    pthread_mutex_unlock(&core_lock);
}

bool aotsym_outlet_attach(struct outlet *outlet)
{
    struct attachment attachment = {outlet};
    aotsym_run_on_side_stack(attach, &attachment);
    return attachment.ok;
}

/* `leaving` is an outlet to remove afterwards, or NULL. */
static void flush(void *leaving)
{
    pthread_mutex_lock(&core_lock);
    cpu_clock_drain();
    wall_clock_report();
    if (leaving) {
        cpu_clock_report_unreached_threads();
        dispatch_remove(leaving);
        adjust_to_outlets();
    }
    pthread_mutex_unlock(&core_lock);
}

void aotsym_outlets_flush(void)
{
    aotsym_run_on_side_stack(flush, NULL);
}

void aotsym_outlet_detach(struct outlet *outlet)
{
    aotsym_run_on_side_stack(flush, outlet);
}
