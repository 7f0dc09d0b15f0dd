/* tracer.h: holds the threads of another process still, with ptrace. For inspect/ only.
 *
 * No signal is sent, and none is taken from the process. So if this program is killed, the kernel
 * lets every thread run on as if nothing had happened. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>

#include "inspect/target.h"

struct tracee {
    pid_t id;
    enum { TRACEE_STOPPING, TRACEE_STOPPED, TRACEE_GONE } state;
    int signal; /* that it was about to take */
    struct registers registers;
};

struct tracer {
    pid_t pid;
    enum arch arch;
    VEC(struct tracee) tracees;

    int error;
    pthread_t thread;
    sem_t has_stopped, may_resume;
    sigset_t old_mask;
};

/* Stops the threads. Returns zero, or an errno value with the process running. A thread that does
 * not stop in time, because the kernel holds it, is left as TRACEE_STOPPING. */
int tracer_stop(struct tracer *tracer, pid_t pid, enum arch arch);
void tracer_resume(struct tracer *tracer);

/* `pid`, unless that thread has ended and left others behind: then the oldest of those. The kernel
 * shows no memory and no files for a thread that has ended. */
pid_t tracer_find_live_thread(pid_t pid);
