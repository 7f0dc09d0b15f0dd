/* threads.h: a record of each thread of the process.
 *
 * A thread that the runtime starts makes its own, and gives it up when it ends. Others are found
 * in /proc while there is a subscriber. Records are reused but never freed, since a late signal may
 * still point to one. */
#pragma once

#include <pthread.h>

#include "agent/cpu_clock.h"
#include "agent/side_stacks.h"
#include "agent/wall_clock.h"

struct agent_thread {
    struct agent_thread *next, **link;
    _Atomic uint32_t id; /* zero in a spare record */
    bool reports_its_end, is_hidden;
    uint64_t runtime_thread; /* for the unwinder; zero if unknown */
    struct stack_extent stack;
    struct side_stacks side;
    atomic_bool awaits_agent_lock; /* in a hook */

    /* The thread writes the other one, so that a signal never finds half a label. */
    struct thread_label labels[2];
    atomic_uint label_index;

    /* Where the runtime keeps the object that leads to its managed thread statics, or zero. */
    uint64_t statics_root;
    char name[THREAD_NAME_SIZE];
    uint64_t name_due_ns, name_pause_ns;

    uint64_t random_state;
    struct cpu_state cpu;
    struct wall_state wall;
};

/* The agent's one lock. It guards the list of threads and that of subscribers. Nothing that holds
 * it waits for a collection, so managed threads may take it. */
extern pthread_mutex_t agent_lock;
extern struct agent_thread *first_thread;

/* On the thread that starts the runtime. A thread that reports its end calls `callback`, unless
 * that is NULL, after its last event. */
void threads_start(void (*callback)(void));
/* Whether the caller will. */
bool thread_has_exit_callback(void);
/* The caller's record. NULL while it is ending, or without memory. May take the lock. */
struct agent_thread *thread_current(void);
/* For a hook: calls `work(context)` on the caller's side stack, and preserves errno. False, with
 * nothing called, if the caller has no record. `work` itself may count on thread_current. */
bool thread_run_hook(void (*work)(void *), void *context);
/* Under the lock: adds the threads of others, and drops those that have ended. */
void threads_rescan(void);
/* Under the lock, after a time without rescans, in which their ids may have gone to new threads. */
void threads_invalidate_foreign(void);

/* Whether the threads that the caller starts from now on are kept out of samples. */
void threads_hide_children(bool hide);
/* Whether the caller was started so. */
bool thread_serves_diagnostics(void);
/* Starts a hidden thread, with no signals. */
bool thread_start_own(void *(*run)(void *));

static inline const struct thread_label *thread_label(const struct agent_thread *thread)
{
    return &thread->labels[thread->label_index];
}

/* Uniform in (0, 1]. */
double random_fraction(uint64_t *state);
