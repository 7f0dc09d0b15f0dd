#include "agent/cpu_clock.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/clock.h"
#include "agent/dispatch.h"
#include "agent/interrupt.h"
#include "agent/threads.h"

/* CPU timers fire only on the kernel's tick, which may be this long. */
#define LONGEST_TICK_NS (10 * MILLISECOND)

enum { SLOTS_PER_PROCESSOR = 64, SLOT_LIMIT = 2048 /* which take 4 MB */ };

struct slot {
    atomic_bool is_ready;
    struct agent_thread *thread;
    uint32_t thread_id, start_count;
    uint64_t time_ns, from_ns, to_ns;
    struct thread_label label;
    struct captured_stack stack;
};

/* Signal handlers claim slots at the head, and the holder of the lock frees them at the tail. */
static struct slot *slots;
static uint64_t slot_count;
static _Atomic uint64_t head, tail, lost_count;

static uint64_t current_interval_ns;
static int current_signal;

static void stop_timer(struct cpu_state *cpu)
{
    if (cpu->has_timer)
        syscall(SYS_timer_delete, cpu->timer);
    cpu->has_timer = false;
}

/* The kernel's struct sigevent. The C libraries spell the field for the thread differently. */
struct timer_event {
    void *value;
    int signal, notify;
    uint32_t thread_id;
    char padding[44];
};

/* The first interval is cut at random, so that a brief thread is sampled as often as it deserves.
 */
static void start_timer(struct agent_thread *thread)
{
    struct cpu_state *cpu = &thread->cpu;
    struct timer_event event = {interrupt_timer_value(thread), current_signal, SIGEV_THREAD_ID,
                                thread->id};
    uint64_t random = clock_now() + thread->id;
    uint64_t first_ns = 1 + (uint64_t)(random_fraction(&random) * (double)current_interval_ns);
    struct itimerspec times = {timespec_of(current_interval_ns), timespec_of(first_ns)};
    cpu->interval_ns = current_interval_ns;
    cpu->sampled_ns = (uint64_t)(random_fraction(&random) * (double)LONGEST_INTERVAL_NS);
    cpu->reported_ns = cpu->sampled_ns;
    cpu->clock_ahead_ns = clock_read(clock_of_thread(thread->id)) - cpu->sampled_ns;
    cpu->start_count++;
    cpu->has_timer = !syscall(SYS_timer_create, clock_of_thread(thread->id), &event, &cpu->timer);
    if (cpu->has_timer)
        syscall(SYS_timer_settime, cpu->timer, 0, &times, NULL);
}

void cpu_clock_join(struct agent_thread *thread)
{
    stop_timer(&thread->cpu);
    if (current_interval_ns && !thread->is_hidden)
        start_timer(thread);
}

/* Time whose signal is merely late, as in a long system call, is left to that signal. */
static void report_if_unreached(struct agent_thread *thread)
{
    static const uint64_t unknown[] = {FRAME_CUT};
    struct cpu_state *cpu = &thread->cpu;
    if (!current_interval_ns || thread->is_hidden || !cpu->start_count)
        return;
    uint64_t clock_ns = clock_read(clock_of_thread(thread->id));
    uint64_t due_ns = clock_ns - cpu->clock_ahead_ns;
    bool is_behind =
        clock_ns && due_ns > cpu->reported_ns + current_interval_ns + 2 * LONGEST_TICK_NS;
    if (!is_behind || (cpu->has_timer && !interrupt_is_blocked_by(thread)))
        return;
    struct event event = {EVENT_CPU_SAMPLE, clock_now(), .frames = unknown, .frame_count = 1};
    event_set_thread(&event, thread);
    dispatch_sample(&event, cpu->reported_ns, due_ns);
    cpu->reported_ns = due_ns;
    cpu->last_sample_ns = event.time_ns;
}

void cpu_clock_report_unreached_threads(void)
{
    for (struct agent_thread *thread = first_thread; thread; thread = thread->next)
        report_if_unreached(thread);
}

void cpu_clock_leave(struct agent_thread *thread)
{
    cpu_clock_drain();
    report_if_unreached(thread);
    stop_timer(&thread->cpu);
    cpu_clock_drain();
}

static uint64_t slots_needed(void)
{
    cpu_set_t allowed; /* which is too small only if there are over a thousand */
    if (sched_getaffinity(getpid(), sizeof allowed, &allowed) != 0)
        return SLOT_LIMIT;
    uint64_t count = SLOTS_PER_PROCESSOR * ((uint64_t)CPU_COUNT(&allowed) + 2);
    return count < SLOT_LIMIT ? count : SLOT_LIMIT;
}

void cpu_clock_set(uint64_t interval_ns, int signal)
{
    if (interval_ns && !slots) {
        slot_count = slots_needed();
        slots = calloc(slot_count, sizeof *slots);
    }
    if (!slots || !signal)
        interval_ns = 0;
    if (interval_ns == current_interval_ns && signal == current_signal)
        return;
    current_interval_ns = interval_ns;
    current_signal = signal;
    for (struct agent_thread *thread = first_thread; thread; thread = thread->next)
        cpu_clock_join(thread);
}

static struct slot *claim_slot(void)
{
    for (;;) {
        uint64_t oldest = tail, position = head;
        if (position - oldest >= slot_count)
            return NULL;
        if (atomic_compare_exchange_weak(&head, &position, position + 1))
            return &slots[position % slot_count];
    }
}

void cpu_clock_take(struct agent_thread *thread, const struct registers *registers, uint64_t ticks)
{
    struct slot *slot = claim_slot();
    if (!slot) {
        lost_count++;
        return;
    }
    slot->thread = thread;
    slot->thread_id = thread->id;
    slot->start_count = thread->cpu.start_count;
    slot->time_ns = clock_now();
    slot->from_ns = thread->cpu.sampled_ns;
    slot->to_ns = thread->cpu.sampled_ns += ticks * thread->cpu.interval_ns;
    slot->label = *thread_label(thread);
    capture_own(thread, registers, &slot->stack);
    slot->is_ready = true;
}

static void dispatch_slot(const struct slot *slot)
{
    struct event event = {EVENT_CPU_SAMPLE, slot->time_ns, slot->thread_id, .label = slot->label};
    struct cpu_state *cpu = &slot->thread->cpu;
    bool is_alive = slot->thread->id == slot->thread_id;
    uint64_t from_ns = slot->from_ns;
    if (is_alive) {
        event_set_thread(&event, slot->thread);
        cpu->last_sample_ns = slot->time_ns;
    }
    /* A signal that was blocked comes with all the ticks since, which may have been reported. */
    if (is_alive && slot->start_count == cpu->start_count) {
        if (slot->to_ns <= cpu->reported_ns)
            return;
        from_ns = from_ns > cpu->reported_ns ? from_ns : cpu->reported_ns;
        cpu->reported_ns = slot->to_ns;
    }
    event_set_stack(&event, &slot->stack, 0);
    dispatch_sample(&event, from_ns, slot->to_ns);
}

void cpu_clock_drain(void)
{
    for (uint64_t end = head; tail != end && slots[tail % slot_count].is_ready; tail++) {
        struct slot *slot = &slots[tail % slot_count];
        dispatch_slot(slot);
        slot->is_ready = false;
    }
    if (lost_count)
        dispatch_cpu_note(&(struct event){EVENT_LOST, clock_now(),
                                          .lost_count = atomic_exchange(&lost_count, 0)});
}

void cpu_clock_note_idle_threads(uint64_t now_ns)
{
    for (struct agent_thread *thread = first_thread; thread; thread = thread->next) {
        uint64_t last_ns = thread->cpu.last_sample_ns;
        if (!last_ns || now_ns < last_ns + current_interval_ns + LONGEST_TICK_NS)
            continue;
        struct event event = {EVENT_IDLE, now_ns};
        event_set_thread(&event, thread);
        dispatch_cpu_note(&event);
        thread->cpu.last_sample_ns = 0;
    }
}
