/* progress.h: a line on standard error that tells how far a long job is, if that is a terminal. */
#pragma once

#include <stdbool.h>

struct progress {
    bool is_wanted, is_drawn;
    double next_draw;
};

/* A job that ends soon after this draws nothing. */
struct progress progress_start(void);
/* Cheap enough to call often. It never blocks, not even on a terminal stopped with Ctrl-S. */
void progress_draw(struct progress *progress, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Call it before anything else is printed. */
void progress_erase(struct progress *progress);
