/* wall_clock.h: samples of every thread by the wall clock.
 *
 * Each round reports the stacks that the last one asked for, and asks again those threads that have
 * run since. All but wall_clock_take need the agent's lock. */
#pragma once

#include <stdatomic.h>

#include "agent/capture.h"
#include "agent/subscriber.h"

enum wall_phase { WALL_UNKNOWN, WALL_ASKED, WALL_TAKEN };

struct wall_state {
    /* The thread's signal handler owns the sample in the phase WALL_ASKED, and the holder of the
     * agent's lock in the others. */
    _Atomic enum wall_phase phase;
    struct registers registers;
    struct thread_label label;
    bool is_waiting;
    uint64_t taken_cpu_ns, seen_cpu_ns;
    struct captured_stack stack;

    uint64_t asked_ns, reminded_ns;
    uint64_t reported_ns, round_ns; /* the sample stands for the time between these two */
};

/* Reports each thread's last stack, and signals the threads that have run since they gave it. */
void wall_clock_round(uint64_t now_ns);
/* Reports the answers that have come, and asks nothing. */
void wall_clock_report(void);
/* Makes the next round ask again each thread whose stack was cut. The walk may have ended in a
 * library that has only now been noticed. */
void wall_clock_retry_cut_stacks(void);
/* Reports the last sample of a thread that is ending. */
void wall_clock_leave(struct agent_thread *thread);

/* Whether a thread that was asked may still be expected to answer. */
bool wall_clock_awaits_answers(uint64_t now_ns);
/* Gives a new subscriber the last stack of each thread, with no weight. */
void wall_clock_send_last_stacks(struct subscriber *subscriber);

/* Takes the thread's stack if it was asked for one. Only the signal handler calls this. */
void wall_clock_take(struct agent_thread *thread, const struct registers *registers);
