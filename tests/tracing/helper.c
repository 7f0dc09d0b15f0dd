/* A shared library for the traced program to call. */
#include <pthread.h>
#include <signal.h>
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

static void *run_foreign(void *unused)
{
    pthread_setname_np(pthread_self(), "foreign");
    wait_for_ever();
    return unused;
}

void helper_start_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run_foreign, NULL);
}
