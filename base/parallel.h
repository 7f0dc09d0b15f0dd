/* parallel.h: work on several cores. */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum { MOST_WORKERS = 8 };

/* Calls `task` once for each index below `count`, taken in order, and returns when all are done.
 * `worker` is below MOST_WORKERS, and the same for calls that share a thread. */
typedef void parallel_task(void *context, size_t index, unsigned worker);
void parallel_for(size_t count, parallel_task *task, void *context);

/* The same for a few different steps, which share only `context`. Gives the error of the first in
 * the list that fails. */
typedef bool parallel_step(void *context, struct error *err);
bool parallel_steps(parallel_step *const *steps, size_t count, void *context, struct error *err);
