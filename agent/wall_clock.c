#include "agent/wall_clock.h"

#include "agent/clock.h"
#include "agent/dispatch.h"
#include "agent/interrupt.h"
#include "agent/threads.h"

/* More than a thread needs to get from the signal handler back into its wait. */
#define SETTLING_CPU_NS (250 * MICROSECOND)
/* A thread that takes longer to answer has blocked the signal, or is stuck in the kernel. */
#define ANSWER_LIMIT_NS (500 * MILLISECOND)

void wall_clock_take(struct agent_thread *thread, const struct registers *registers)
{
    struct wall_state *wall = &thread->wall;
    if (wall->phase != WALL_ASKED)
        return;
    wall->registers = *registers;
    wall->label = *thread_label(thread);
    wall->is_waiting = thread->awaits_agent_lock || capture_is_waiting(registers);
    capture_own(thread, registers, &wall->stack);
    wall->taken_cpu_ns = wall->seen_cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);
    wall->phase = WALL_TAKEN;
}

/* The signal itself makes a waiting thread run. A thread that left its wait for another has called
 * something else, and so has overwritten a return address. */
static bool is_back_in_its_wait(const struct agent_thread *thread, uint64_t cpu_ns)
{
    const struct wall_state *wall = &thread->wall;
    struct captured_stack now;
    if (!wall->is_waiting || cpu_ns - wall->taken_cpu_ns > SETTLING_CPU_NS ||
        memcmp(&wall->label, thread_label(thread), sizeof wall->label) != 0)
        return false;
    capture_other(thread, &wall->registers, &now);
    return now.count == wall->stack.count &&
           memcmp(now.frames, wall->stack.frames, now.count * sizeof *now.frames) == 0;
}

static bool keeps_its_stack(struct agent_thread *thread)
{
    uint64_t cpu_ns = clock_read(clock_of_thread(thread->id));
    if (cpu_ns != thread->wall.seen_cpu_ns && !is_back_in_its_wait(thread, cpu_ns))
        return false;
    thread->wall.seen_cpu_ns = cpu_ns;
    return true;
}

static bool is_overdue(const struct wall_state *wall, uint64_t now_ns)
{
    return now_ns >= wall->asked_ns + ANSWER_LIMIT_NS;
}

/* False if there is nothing to say yet. */
static bool describe(struct agent_thread *thread, uint64_t time_ns, struct event *out)
{
    static const uint64_t unknown[] = {FRAME_CUT};
    const struct wall_state *wall = &thread->wall;
    enum wall_phase phase = wall->phase;
    if (thread->is_hidden || phase == WALL_UNKNOWN ||
        (phase == WALL_ASKED && !is_overdue(wall, time_ns)))
        return false;
    *out = (struct event){EVENT_WALL_SAMPLE, time_ns, .frames = unknown, .frame_count = 1};
    out->sample.is_waiting = phase == WALL_ASKED || wall->is_waiting;
    event_set_thread(out, thread);
    if (phase == WALL_TAKEN) {
        out->label = wall->label;
        event_set_stack(out, &wall->stack, 0);
    }
    return true;
}

/* A thread that answers late was not running meanwhile, so its stack holds for all those rounds. */
static void report(struct agent_thread *thread)
{
    struct wall_state *wall = &thread->wall;
    struct event event;
    if (wall->reported_ns < wall->round_ns && describe(thread, wall->round_ns, &event)) {
        dispatch_sample(&event, wall->reported_ns, wall->round_ns);
        wall->reported_ns = wall->round_ns;
    }
}

static void ask(struct agent_thread *thread, uint64_t now_ns)
{
    thread->wall.asked_ns = thread->wall.reminded_ns = now_ns;
    thread->wall.phase = WALL_ASKED;
    enum wall_phase asked = WALL_ASKED;
    if (!interrupt_send(thread))
        atomic_compare_exchange_strong(&thread->wall.phase, &asked, WALL_UNKNOWN);
}

/* The signal may have gone to a handler of the program's. If it is only blocked, real-time ones
 * pile up, so each reminder waits as long again as all before it. */
static void remind(struct agent_thread *thread, uint64_t now_ns)
{
    struct wall_state *wall = &thread->wall;
    if (now_ns < wall->reminded_ns + (wall->reminded_ns - wall->asked_ns) + ANSWER_LIMIT_NS)
        return;
    wall->reminded_ns = now_ns;
    interrupt_send(thread);
}

void wall_clock_round(uint64_t now_ns)
{
    static uint64_t last_round_ns;
    for (struct agent_thread *thread = first_thread; thread; thread = thread->next) {
        struct wall_state *wall = &thread->wall;
        enum wall_phase phase = wall->phase;
        if (thread->is_hidden)
            continue;
        report(thread);
        if (phase == WALL_UNKNOWN)
            wall->reported_ns = last_round_ns;
        if (phase == WALL_UNKNOWN || (phase == WALL_TAKEN && !keeps_its_stack(thread)))
            ask(thread, now_ns);
        else if (phase == WALL_ASKED)
            remind(thread, now_ns);
        wall->round_ns = now_ns;
    }
    last_round_ns = now_ns;
}

void wall_clock_report(void)
{
    for (struct agent_thread *thread = first_thread; thread; thread = thread->next)
        report(thread);
}

void wall_clock_retry_cut_stacks(void)
{
    for (struct agent_thread *thread = first_thread; thread; thread = thread->next) {
        struct wall_state *wall = &thread->wall;
        if (wall->phase == WALL_TAKEN && wall->stack.frames[wall->stack.count - 1] == FRAME_CUT)
            wall->seen_cpu_ns = wall->taken_cpu_ns = 0;
    }
}

void wall_clock_leave(struct agent_thread *thread)
{
    report(thread);
}

bool wall_clock_awaits_answers(uint64_t now_ns)
{
    for (const struct agent_thread *thread = first_thread; thread; thread = thread->next)
        if (!thread->is_hidden && thread->wall.phase == WALL_ASKED &&
            !is_overdue(&thread->wall, now_ns))
            return true;
    return false;
}

void wall_clock_send_last_stacks(struct subscriber *subscriber)
{
    struct event event;
    for (struct agent_thread *thread = first_thread; thread; thread = thread->next)
        if (describe(thread, clock_now(), &event))
            subscriber->receive(subscriber, &event);
}
