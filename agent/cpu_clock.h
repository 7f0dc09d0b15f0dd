/* cpu_clock.h: samples by CPU time. Each thread has a timer on its own CPU clock.
 *
 * All but cpu_clock_take need the agent's lock. */
#pragma once

#include <stdatomic.h>

#include "agent/capture.h"
#include "agent/subscriber.h"

struct cpu_state {
    bool has_timer;
    int timer;
    _Atomic uint64_t interval_ns;
    uint64_t sampled_ns;     /* the sum of the thread's samples, from a random start */
    uint64_t last_sample_ns; /* zero once the thread was reported as idle */
    /* These two account for CPU time that gives no signal. `reported_ns` is how far subscribers
     * have been told, on the scale of `sampled_ns`. */
    uint64_t reported_ns;
    uint64_t clock_ahead_ns; /* the thread's CPU clock less `sampled_ns`, when the timer began */
    atomic_uint start_count; /* of timers; each start begins those counts anew */
};

/* Restarts every thread's timer with this interval and signal. An interval of zero stops them. */
void cpu_clock_set(uint64_t interval_ns, int signal);
/* Starts the thread's timer if CPU samples are wanted and the thread is not hidden; else stops
 * it. */
void cpu_clock_join(struct agent_thread *thread);
/* Reports the last samples of a thread that is ending, and stops its timer. */
void cpu_clock_leave(struct agent_thread *thread);

/* Takes a sample that stands for `ticks` intervals. Only the signal handler calls this. */
void cpu_clock_take(struct agent_thread *thread, const struct registers *registers, uint64_t ticks);
/* Hands the samples that were taken to the subscribers. */
void cpu_clock_drain(void);
/* Reports the time of the threads that cannot take the signal, with the stack FRAME_CUT. */
void cpu_clock_report_unreached_threads(void);
/* Sends EVENT_IDLE for each thread that has stopped giving samples. */
void cpu_clock_note_idle_threads(uint64_t now_ns);
