#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

struct job {
    parallel_task *task;
    void *context;
    size_t count;
    atomic_size_t next_index;
    atomic_uint next_worker;
};

static void *work(void *argument)
{
    struct job *job = argument;
    unsigned worker = job->next_worker++;
    for (size_t index; (index = job->next_index++) < job->count;)
        job->task(job->context, index, worker);
    return NULL;
}

void parallel_for(size_t count, parallel_task *task, void *context)
{
    struct job job = {task, context, count, 0, 0};
    cpu_set_t cores;
    size_t wanted = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    pthread_t threads[MOST_WORKERS];
    size_t started = 0; /* besides this thread, which does it all if no other can be had */
    while (started + 1 < wanted && started + 1 < count && started + 1 < MOST_WORKERS &&
           pthread_create(&threads[started], NULL, work, &job) == 0)
        started++;
    work(&job);
    while (started)
        pthread_join(threads[--started], NULL);
}
