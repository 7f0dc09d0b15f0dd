/* progress.h: how long work on a heap tells its caller where it is. */
#pragma once

#include <stdint.h>

struct heap_progress {
    /* Called often, also while a process is paused, so it must not block. `stage` is a phrase such
     * as "reading the heap". The last call has a NULL stage. */
    void (*show)(void *context, const char *stage, uint64_t done, uint64_t total);
    void *context;
};

/* `progress` may be NULL. */
static inline void progress_show(const struct heap_progress *progress, const char *stage,
                                 uint64_t done, uint64_t total)
{
    if (progress)
        progress->show(progress->context, stage, done, total);
}
