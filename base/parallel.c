#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"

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

struct step_run {
    parallel_step *step;
    void *context;
    bool ok;
    struct error err;
};

static void run_step(void *runs, size_t index, unsigned worker)
{
    (void)worker;
    struct step_run *run = (struct step_run *)runs + index;
    run->ok = run->step(run->context, &run->err);
}

bool parallel_steps(parallel_step *const *steps, size_t count, void *context, struct error *err)
{
    struct step_run *runs = memory_zeroed(count, sizeof *runs);
    for (size_t i = 0; i < count; i++)
        runs[i] = (struct step_run){steps[i], context};
    parallel_for(count, run_step, runs);
    size_t first_failed = 0;
    while (first_failed < count && runs[first_failed].ok)
        first_failed++;
    if (first_failed < count)
        *err = runs[first_failed].err;
    free(runs);
    return first_failed == count;
}
