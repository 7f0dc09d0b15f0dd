/* runs.h: which method each running task of runtime async is in, from the stacks of all threads. */
#pragma once

#include "inspect/heap/dispatchers.h"
#include "inspect/heap/machines.h"
#include "inspect/stack.h"

struct async_run {
    struct dispatcher dispatcher;
    struct named_frame frame; /* of the method that it resumed; zeroed if that is unknown */
};

/* Adds the runs to `by_task`, under the addresses of their tasks. They live in `arena`. */
void runs_read(struct target *target, const struct machines *machines, struct arena *arena,
               struct intmap *by_task);
