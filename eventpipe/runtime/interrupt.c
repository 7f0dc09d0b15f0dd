#include "eventpipe/runtime/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "eventpipe/runtime/threads.h"

static int chosen;
static pid_t own_pid;

/* A wall-clock request and a timer's signal may merge into one, so each serves the request. */
static void handle(int number, siginfo_t *info, void *context)
{
    (void)number;
    struct thread *thread = info->si_value.sival_ptr;
    bool is_timer = info->si_code == SI_TIMER;
    int saved_errno = errno;
    if ((is_timer || (info->si_code == SI_QUEUE && info->si_pid == own_pid)) && thread &&
        thread->id == (uint32_t)syscall(SYS_gettid)) {
        struct registers registers;
        registers_from_context(&registers, context);
        if (is_timer)
            cpu_clock_take(thread, &registers, 1 + (uint64_t)info->si_overrun);
        wall_clock_take(thread, &registers);
    }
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

bool interrupt_send(struct thread *thread)
{
    siginfo_t info = {.si_signo = chosen, .si_code = SI_QUEUE};
    info.si_pid = own_pid;
    info.si_value.sival_ptr = thread;
    return chosen && syscall(SYS_rt_tgsigqueueinfo, own_pid, thread->id, chosen, &info) == 0;
}
