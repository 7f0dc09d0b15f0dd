#include "agent/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "agent/hook_point.h"
#include "agent/threads.h"

/* A signal's value is its thread's record, under one of these. Another profiler's handler may pass
 * us its own signals, whose values lead nowhere. */
enum { CPU_TICK_MARK = 0xa075, WALL_REQUEST_MARK = 0xa076, MARK_SHIFT = 48 };

static int chosen;
static pid_t own_pid;

static void *marked(const struct agent_thread *thread, uint64_t mark)
{
    return pointer_to((uint64_t)thread | mark << MARK_SHIFT);
}

struct interruption {
    struct agent_thread *thread;
    const void *context;
    uint64_t cpu_ticks;
};

/* A wall-clock request and a timer's signal may merge into one, so each serves the request. */
static void take_samples(void *argument)
{
    const struct interruption *interruption = argument;
    struct registers registers;
    registers_from_context(&registers, interruption->context);
    if (interruption->cpu_ticks)
        cpu_clock_take(interruption->thread, &registers, interruption->cpu_ticks);
    wall_clock_take(interruption->thread, &registers);
}

static void handle(int number, siginfo_t *info, void *context)
{
    (void)number;
    uint64_t value = (uint64_t)info->si_value.sival_ptr, mark = value >> MARK_SHIFT;
    if (info->si_code != SI_TIMER || (mark != CPU_TICK_MARK && mark != WALL_REQUEST_MARK))
        return;
    struct agent_thread *thread = pointer_to(value ^ mark << MARK_SHIFT);
    struct interruption interruption = {thread, context};
    if (mark == CPU_TICK_MARK)
        interruption.cpu_ticks = 1 + (uint64_t)info->si_overrun;
    int saved_errno = errno;
    if (thread->id == (uint32_t)syscall(SYS_gettid))
        side_stacks_run_in_handler(&thread->side, take_samples, &interruption);
    errno = saved_errno;
}

static bool try_signal(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0)
        return false;
    if (action.sa_sigaction == handle)
        return true;
    if (action.sa_handler != SIG_DFL)
        return false;
    /* The collector's signal waits, so that it finds the thread where it really is. */
    action = (struct sigaction){.sa_sigaction = handle,
                                .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    sigdelset(&action.sa_mask, SIGSEGV);
    sigdelset(&action.sa_mask, SIGBUS);
    return sigaction(number, &action, NULL) == 0;
}

/* Debuggers pass SIGPROF on in silence. The runtime has SIGRTMIN, and valgrind and qemu SIGRTMAX.
 */
int interrupt_signal(void)
{
    own_pid = getpid();
    if (chosen && try_signal(chosen))
        return chosen;
    chosen = try_signal(SIGPROF) ? SIGPROF : 0;
    for (int number = SIGRTMAX - 4; !chosen && number > SIGRTMIN; number--)
        chosen = try_signal(number) ? number : 0;
    return chosen;
}

/* A timer takes a place in that queue when it is made. */
bool interrupt_can_be_queued(void)
{
    int timer;
    struct sigevent silent = {.sigev_notify = SIGEV_NONE};
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &silent, &timer) != 0)
        return errno != EAGAIN;
    syscall(SYS_timer_delete, timer);
    return true;
}

bool interrupt_is_blocked_by(const struct agent_thread *thread)
{
    static const char field[] = "\nSigBlk:";
    char path[64], status[4096];
    snprintf(path, sizeof path, "/proc/self/task/%u/status", thread->id);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = read(fd, status, sizeof status - 1);
    close(fd);
    status[size > 0 ? size : 0] = 0;
    const char *mask = strstr(status, field);
    if (!chosen || !mask)
        return false;
    uint64_t blocked = strtoull(mask + strlen(field), NULL, 16);
    return blocked & UINT64_C(1) << (chosen - 1);
}

void *interrupt_timer_value(const struct agent_thread *thread)
{
    return marked(thread, CPU_TICK_MARK);
}

/* It is sent as a timer's. Those the kernel discards at execve, which resets the handler; any other
 * that was still pending would end the new program. */
bool interrupt_send(const struct agent_thread *thread)
{
    siginfo_t info = {.si_signo = chosen, .si_code = SI_TIMER};
    info.si_value.sival_ptr = marked(thread, WALL_REQUEST_MARK);
    return chosen && syscall(SYS_rt_tgsigqueueinfo, own_pid, thread->id, chosen, &info) == 0;
}
