/* threads.h: a record of each thread of the process.
 *
 * A thread that the runtime starts, or that meets a hook, makes its own record and reports its end.
 * Any other thread is foreign, and is found by rescanning /proc while samples are taken. Records
 * are reused but never freed, since a late signal may still point to one. */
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

    /* The thread writes the label that is not current and then changes the index, so that a signal
     * never finds half a label. */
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

/* The agent's main lock, which guards the list of threads and that of subscribers. Nothing that
 * holds it waits for a collection, so managed threads may take it. docs/agent.md has the order of
 * locks. */
extern pthread_mutex_t agent_lock;
extern struct agent_thread *first_thread;

/* Begins to keep records. Call it once, on the thread that starts the runtime. Each thread that
 * reports its end calls `callback` after its last event, unless that is NULL. */
void threads_start(void (*callback)(void));
/* True if the calling thread will run that exit callback when it ends. */
bool thread_has_exit_callback(void);
/* The calling thread's record, which is made on the first call, under the agent's lock. NULL while
 * the thread is ending, or without memory. */
struct agent_thread *thread_current(void);
/* For a hook: calls `work(context)` on the caller's side stack, and preserves errno. False, with
 * nothing called, if the caller has no record. `work` itself may count on thread_current. */
bool thread_run_hook(void (*work)(void *), void *context);
/* Adds a record for each foreign thread in /proc, and drops those of foreign threads that have
 * ended. It needs the agent's lock. */
void threads_rescan(void);
/* Forgets the stacks and names of foreign threads. After a time without rescans, their ids may have
 * gone to new threads. It needs the agent's lock. */
void threads_invalidate_foreign(void);

/* Sets whether the threads that the calling thread starts from now on are hidden, which keeps them
 * out of samples. */
void threads_hide_children(bool hide);
/* True if the calling thread was started hidden: it is the agent's, or the runtime's for
 * diagnostics. */
bool thread_serves_diagnostics(void);
/* Starts a hidden thread of the agent's own, with every signal blocked. */
bool thread_start_own(void *(*run)(void *));

static inline const struct thread_label *thread_label(const struct agent_thread *thread)
{
    return &thread->labels[thread->label_index];
}

/* A random number, uniform in (0, 1], which moves `state` on. */
double random_fraction(uint64_t *state);
