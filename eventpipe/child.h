/* child.h: the program that a live session starts. A child is safe to end while zeroed. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct child {
    pid_t pid;  /* zero once it has been waited for */
    int status; /* then, as waitpid gave it */
};

/* The child's runtime will dial `port`, and wait there before it runs anything. The child ignores
 * Ctrl-C, so that it lives to finish the trace. */
bool child_start(struct child *child, char **command, const char *port, bool keeps_off_stdout,
                 struct error *err);
bool child_is_running(struct child *child);
/* Asks the child to end, and kills it after a while. `traced` is asked too, if that is another
 * process. */
void child_end(struct child *child, pid_t traced);
