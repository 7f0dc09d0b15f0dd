/* The tracer is a thread of its own. A thread that has not stopped cannot be detached, but when its
 * tracer ends the kernel lets go of it. */
#include "inspect/tracer.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>

#include "base/clock.h"
#include "inspect/backends.h"

enum { POLL_NANOSECONDS = 50000, PATIENCE_SECONDS = 5 };

/* ptrace takes numbers where it declares pointers. */
static void *as_pointer(uintptr_t number)
{
    return (void *)number; /* NOLINT(performance-no-int-to-ptr) */
}

static bool is_ending(pid_t pid, pid_t id)
{
    char path[64], line[256];
    snprintf(path, sizeof path, "/proc/%d/task/%d/stat", pid, id);
    FILE *file = fopen(path, "re");
    if (!file)
        return true;
    line[fread(line, 1, sizeof line - 1, file)] = 0;
    fclose(file);
    const char *name_end = strrchr(line, ')');
    return !name_end || !name_end[1] || name_end[2] == 'Z' || name_end[2] == 'X';
}

static DIR *open_tasks(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    return opendir(path);
}

pid_t tracer_find_live_thread(pid_t pid)
{
    DIR *tasks = is_ending(pid, pid) ? open_tasks(pid) : NULL;
    if (!tasks)
        return pid;
    pid_t found = pid;
    for (struct dirent *task; found == pid && (task = readdir(tasks));) {
        pid_t id = (pid_t)strtol(task->d_name, NULL, 10);
        if (id > 0 && !is_ending(pid, id))
            found = id;
    }
    closedir(tasks);
    return found;
}

static int seize(struct tracer *tracer, pid_t id)
{
    if (ptrace(PTRACE_SEIZE, id, NULL, NULL) != 0) {
        int error = errno;
        return error == ESRCH || is_ending(tracer->pid, id) ? 0 : error;
    }
    ptrace(PTRACE_INTERRUPT, id, NULL, NULL);
    vec_push(&tracer->tracees, (struct tracee){id, TRACEE_STOPPING});
    return 0;
}

static int seize_new_threads(struct tracer *tracer, struct intmap *seen)
{
    DIR *tasks = open_tasks(tracer->pid);
    if (!tasks)
        return errno;
    int error = 0;
    for (struct dirent *task; !error && (task = readdir(tasks));) {
        long id = strtol(task->d_name, NULL, 10);
        if (id > 0 && !intmap_slot(seen, (uint64_t)id)->number++)
            error = seize(tracer, (pid_t)id);
    }
    closedir(tasks);
    return error;
}

/* WNOWAIT leaves a signal with the thread that stopped for it. A plain wait would take it, and it
 * would be lost if this program were killed; a garbage collection would then wait for ever. */
static void look_at(const struct tracer *tracer, struct tracee *tracee)
{
    siginfo_t info = {0};
    int options = WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL;
    if (waitid(P_PID, (id_t)tracee->id, &info, options) != 0 ||
        (info.si_pid && info.si_code != CLD_TRAPPED)) {
        tracee->state = TRACEE_GONE;
    } else if (info.si_pid) {
        uint64_t words[64];
        struct iovec set = {words, sizeof words};
        tracee->state = TRACEE_STOPPED;
        tracee->signal = info.si_status >> 8 ? 0 : info.si_status;
        if (ptrace(PTRACE_GETREGSET, tracee->id, as_pointer(NT_PRSTATUS), &set) == 0)
            tracee->registers =
                registers_from_kernel(tracer->arch, (struct bytes){(uint8_t *)words, set.iov_len});
    }
}

static void await_stops(struct tracer *tracer, double deadline)
{
    for (;;) {
        bool is_waiting = false;
        vec_each (tracee, &tracer->tracees) {
            if (tracee->state == TRACEE_STOPPING)
                look_at(tracer, tracee);
            is_waiting |= tracee->state == TRACEE_STOPPING;
        }
        if (!is_waiting || clock_seconds() >= deadline)
            return;
        nanosleep(&(struct timespec){0, POLL_NANOSECONDS}, NULL);
    }
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

/* A thread may start another before it stops, so this goes on until a round finds no new one. */
static void *trace(void *context)
{
    struct tracer *tracer = context;
    struct intmap seen = {0};
    double deadline = clock_seconds() + PATIENCE_SECONDS;
    for (size_t known = SIZE_MAX; !tracer->error && known != tracer->tracees.count;) {
        known = tracer->tracees.count;
        tracer->error = seize_new_threads(tracer, &seen);
        await_stops(tracer, deadline);
    }
    intmap_deinit(&seen);
    sem_post(&tracer->has_stopped);

    await(&tracer->may_resume);
    vec_each (tracee, &tracer->tracees)
        if (tracee->state == TRACEE_STOPPED)
            ptrace(PTRACE_DETACH, tracee->id, NULL, as_pointer((uintptr_t)tracee->signal));
    return NULL;
}

static void release(struct tracer *tracer)
{
    pthread_sigmask(SIG_SETMASK, &tracer->old_mask, NULL);
    sem_destroy(&tracer->has_stopped);
    sem_destroy(&tracer->may_resume);
    vec_deinit(&tracer->tracees);
}

int tracer_stop(struct tracer *tracer, pid_t pid, enum arch arch)
{
    *tracer = (struct tracer){.pid = pid, .arch = arch};
    sem_init(&tracer->has_stopped, 0, 0);
    sem_init(&tracer->may_resume, 0, 0);

    /* Ctrl-Z must not suspend this program while it holds the other. */
    sigset_t suspending;
    sigemptyset(&suspending);
    sigaddset(&suspending, SIGTSTP);
    sigaddset(&suspending, SIGTTIN);
    sigaddset(&suspending, SIGTTOU);
    pthread_sigmask(SIG_BLOCK, &suspending, &tracer->old_mask);

    int error = pthread_create(&tracer->thread, NULL, trace, tracer);
    if (error) {
        release(tracer);
        return error;
    }
    await(&tracer->has_stopped);
    error = tracer->error;
    if (!error && !tracer->tracees.count)
        error = ESRCH;
    if (error)
        tracer_resume(tracer);
    return error;
}

void tracer_resume(struct tracer *tracer)
{
    sem_post(&tracer->may_resume);
    pthread_join(tracer->thread, NULL);
    release(tracer);
}
