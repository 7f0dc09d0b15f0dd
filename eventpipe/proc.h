/* proc.h: what /proc says of another process.
 *
 * Most of /proc/PID is empty once the first thread has ended, although others may run. /proc/TID
 * serves in the same way for any thread, so a `task` here is the id of one that is alive. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* The process of which `id` is the first thread, or any other. */
pid_t proc_process_of(pid_t id);
/* Zero if the process has ended, even if it has not been waited for. */
pid_t proc_live_task(pid_t pid);
/* What the process takes its own id to be, which differs in a container. */
long proc_inner_pid(pid_t pid);
/* By a signal or a debugger. */
bool proc_is_stopped(pid_t task);
/* A variable as the process got it at its start, to be freed. NULL if it is unset or empty. */
char *proc_variable(pid_t task, const char *name);
/* Writes the path by which we reach a path of the process's, in PATH_MAX bytes. */
void proc_path_of(pid_t task, const char *path, char *out);
/* The path to which the process bound a Unix socket that it still has open, if it contains `part`.
 * To be freed, or NULL. */
char *proc_bound_socket(pid_t task, const char *part);
