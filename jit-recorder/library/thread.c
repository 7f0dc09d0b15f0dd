#include "jit-recorder/library/thread.h"

#include <stdatomic.h>

#include "jit-recorder/library/old_glibc.h"

/* A key, since the loader ends the process if it has no memory for a _Thread_local. */
static pthread_key_t key;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_given_up;

bool thread_start_up(void)
{
    return pthread_key_create(&key, NULL) == 0;
}

struct recorder_thread *thread_enter(void)
{
    struct recorder_thread *thread = thread_current();
    if (!thread && !has_given_up) {
        thread = calloc(1, sizeof *thread);
        if (!thread || pthread_setspecific(key, thread) != 0) {
            free(thread);
            has_given_up = true;
            return NULL;
        }
    }
    return has_given_up ? NULL : thread;
}

struct recorder_thread *thread_current(void)
{
    return pthread_getspecific(key);
}

bool thread_has_given_up(void)
{
    return has_given_up;
}

void thread_lock(struct recorder_thread *thread)
{
    pthread_mutex_lock(&lock);
    thread->holds_lock = true;
    if (has_given_up)
        memory_exhausted();
}

void thread_unlock(struct recorder_thread *thread)
{
    thread->holds_lock = false;
    pthread_mutex_unlock(&lock);
}

uintptr_t thread_ask(struct recorder_thread *thread, enum jit_callback callback, jit_handle subject,
                     uintptr_t second, uintptr_t third, uintptr_t fourth)
{
    /* On both processors a function ignores the registers of arguments that it does not have. */
    uintptr_t (*function)(void *, void **, jit_handle, uintptr_t, uintptr_t, uintptr_t) =
        thread->callbacks[thread->version->slots[callback]];
    void *exception = NULL;
    uintptr_t answer = function(thread->compiler, &exception, subject, second, third, fourth);
    thread->is_unanswered |= exception != NULL;
    return exception ? 0 : answer;
}

_Noreturn void memory_exhausted(void)
{
    struct recorder_thread *thread = thread_current();
    has_given_up = true;
    if (thread->holds_lock)
        thread_unlock(thread);
    longjmp(thread->escape, 1);
}

void *memory_zeroed(size_t count, size_t size)
{
    void *block = calloc(count ? count : 1, size);
    if (!block)
        memory_exhausted();
    return block;
}

void *memory_resize(void *block, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || !(block = realloc(block, total ? total : 1)))
        memory_exhausted();
    return block;
}
