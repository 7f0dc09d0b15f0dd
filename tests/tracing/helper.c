/* A shared library for the traced program to call. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

void helper_wait(void);
void helper_block_signals(void);
void helper_start_thread(void);

__attribute__((noinline)) static void wait_for_ever(void)
{
    for (;;)
        pause();
}

void helper_wait(void)
{
    wait_for_ever();
}

void helper_block_signals(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
}

static void hold_a_sample_back(void)
{
    helper_block_signals();
    for (sigset_t pending; sigpending(&pending) == 0 && !sigismember(&pending, SIGPROF);)
        usleep(1000);
}

/* `env` unblocks the signal, after execve has reset its handler. */
static void exec_with_a_sample_pending(void)
{
    hold_a_sample_back();
    execlp("env", "env", "--default-signal=PROF", "echo", "survived", NULL);
}

static struct sigaction earlier;

static void pass_on(int number, siginfo_t *info, void *context)
{
    earlier.sa_sigaction(number, info, context);
}

/* As a second profiler would, with a timer of its own. */
static void chain_to_the_handler(void)
{
    struct sigaction ours = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigevent event = {.sigev_value.sival_int = 1, .sigev_signo = SIGPROF};
    timer_t timer;
    sigaction(SIGPROF, NULL, &earlier);
    sigaction(SIGPROF, &ours, NULL);
    timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){{0, 5000000}, {0, 1}}, NULL);
}

/* Ignoring a signal discards it. */
static void swallow_a_sample(void)
{
    sigset_t all;
    hold_a_sample_back();
    signal(SIGPROF, SIG_IGN);
    sigfillset(&all);
    pthread_sigmask(SIG_UNBLOCK, &all, NULL);
}

static void burn_until(long milliseconds)
{
    for (struct timespec used = {0}; used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
}

/* Works for 1.2 s from when it is first sampled, and then takes the signal that is long overdue. */
static void work_without_signals(void)
{
    sigset_t all;
    helper_block_signals();
    long used = 0;
    for (sigset_t pending; sigpending(&pending) == 0 && !sigismember(&pending, SIGPROF);) {
        burn_until(++used);
        usleep(5000);
    }
    burn_until(used + 1200);
    sigfillset(&all);
    pthread_sigmask(SIG_UNBLOCK, &all, NULL);
    (void)!write(STDOUT_FILENO, "worked\n", 7);
}

enum { PAGE = 4096, SPARE_BYTES = 768 };

static volatile size_t kernel_frame_size;

static void note_frame_size(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    stack_t stack = ((ucontext_t *)context)->uc_stack;
    kernel_frame_size =
        (size_t)((char *)stack.ss_sp + stack.ss_size - (char *)__builtin_frame_address(0));
}

/* What the kernel needs to deliver a signal, and a little more. */
static size_t least_room(void)
{
    static char trial[1 << 16];
    struct sigaction action = {.sa_sigaction = note_frame_size,
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaltstack(&(stack_t){.ss_sp = trial, .ss_size = sizeof trial}, NULL);
    sigaction(SIGUSR2, &action, NULL);
    raise(SIGUSR2);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    return kernel_frame_size + SPARE_BYTES;
}

static void take_a_small_signal_stack(void)
{
    size_t size = least_room();
    char *guard = mmap(NULL, PAGE + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guard + PAGE, size, PROT_READ | PROT_WRITE);
    if (sigaltstack(&(stack_t){.ss_sp = guard + PAGE, .ss_size = size}, NULL) != 0)
        abort();
}

__attribute__((noinline)) static void wait_on_a_full_stack(void)
{
    pthread_attr_t attributes;
    void *lowest;
    size_t size, room = least_room();
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &lowest, &size);
    volatile char *filler = __builtin_alloca((size_t)((char *)&size - (char *)lowest) - room);
    *filler = 0;
    wait_for_ever();
}

/* A thread that the runtime knows nothing of. It first does what $MISCHIEF says. */
static void *run_foreign(void *unused)
{
    const char *asked = getenv("MISCHIEF"), *mischief = asked ? asked : "";
    pthread_setname_np(pthread_self(), "foreign");
    if (strcmp(mischief, "exec") == 0)
        exec_with_a_sample_pending();
    if (strcmp(mischief, "chain") == 0)
        chain_to_the_handler();
    if (strcmp(mischief, "swallow") == 0)
        swallow_a_sample();
    if (strcmp(mischief, "deaf") == 0)
        work_without_signals();
    if (strcmp(mischief, "small signal stack") == 0)
        take_a_small_signal_stack();
    if (strcmp(mischief, "full stack") == 0)
        wait_on_a_full_stack();
    wait_for_ever();
    return unused;
}

void helper_start_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run_foreign, NULL);
}
