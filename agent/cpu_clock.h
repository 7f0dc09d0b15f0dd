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
    uint64_t sampled_ns;     /* what its samples add up to, from a random start */
    uint64_t last_sample_ns; /* zero once it was reported as idle */
    /* For the time that gives no signal. `reported_ns` counts as `sampled_ns` does. */
    uint64_t reported_ns;
    uint64_t clock_ahead_ns; /* the thread's CPU clock less `sampled_ns`, when the timer began */
    atomic_uint start_count; /* of timers; each start begins those counts anew */
};

/* Zero stops the timers. */
void cpu_clock_set(uint64_t interval_ns, int signal);
/* Starts or stops one thread's timer, as befits it now. */
void cpu_clock_join(struct agent_thread *thread);
void cpu_clock_leave(struct agent_thread *thread);

/* In the signal handler, for `ticks` intervals. */
void cpu_clock_take(struct agent_thread *thread, const struct registers *registers, uint64_t ticks);
/* Hands the samples that were taken to the subscribers. */
void cpu_clock_drain(void);
/* Reports the time of the threads that cannot take the signal, with the stack FRAME_CUT. */
void cpu_clock_report_unreached_threads(void);
void cpu_clock_note_idle_threads(uint64_t now_ns);
