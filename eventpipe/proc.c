#include "eventpipe/proc.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

enum { PROC_PATH_SIZE = 64 };

static FILE *open_file(pid_t task, const char *name)
{
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/%s", task, name);
    return fopen(path, "re");
}

static DIR *open_folder(pid_t task, const char *name)
{
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/%s", task, name);
    return opendir(path);
}

/* The rest of the file's first record that starts with `prefix`, or NULL. To be freed. */
static char *read_field(pid_t task, const char *file, int separator, const char *prefix)
{
    char *record = NULL, *value = NULL;
    size_t capacity = 0;
    FILE *stream = open_file(task, file);
    while (stream && !value && getdelim(&record, &capacity, separator, stream) > 0)
        if (text_after(record, prefix))
            value = strdup(text_after(record, prefix));
    free(record);
    if (stream)
        fclose(stream);
    return value;
}

/* The last number on a line of `status`. */
static long status_number(pid_t task, const char *prefix, long otherwise)
{
    char *numbers = read_field(task, "status", '\n', prefix);
    const char *last = numbers ? strrchr(numbers, '\t') : NULL;
    long number = last ? strtol(last, NULL, 10) : otherwise;
    free(numbers);
    return number;
}

/* The letter of proc(5), which is X for a thread that is gone. */
static int state_of(pid_t task)
{
    char *state = read_field(task, "status", '\n', "State:\t");
    int letter = state ? *state : 'X';
    free(state);
    return letter;
}

pid_t proc_process_of(pid_t id)
{
    return (pid_t)status_number(id, "Tgid:", id);
}

pid_t proc_live_task(pid_t pid)
{
    DIR *tasks = open_folder(pid, "task");
    pid_t found = 0;
    for (const struct dirent *entry; tasks && !found && (entry = readdir(tasks));) {
        pid_t task = (pid_t)strtol(entry->d_name, NULL, 10);
        if (task && !strchr("ZX", state_of(task)))
            found = task;
    }
    if (tasks)
        closedir(tasks);
    return found;
}

long proc_inner_pid(pid_t pid)
{
    return status_number(pid, "NSpid:", pid);
}

bool proc_is_stopped(pid_t task)
{
    return strchr("Tt", state_of(task));
}

char *proc_variable(pid_t task, const char *name)
{
    char prefix[PROC_PATH_SIZE];
    snprintf(prefix, sizeof prefix, "%s=", name);
    char *value = read_field(task, "environ", 0, prefix);
    if (value && *value)
        return value;
    free(value);
    return NULL;
}

void proc_path_of(pid_t task, const char *path, char *out)
{
    snprintf(out, PATH_MAX, "/proc/%d/%s%s", task, *path == '/' ? "root" : "cwd/", path);
}

static bool holds_socket(pid_t task, const char *inode)
{
    char wanted[PROC_PATH_SIZE];
    snprintf(wanted, sizeof wanted, "socket:[%s]", inode);
    DIR *fds = open_folder(task, "fd");
    bool is_held = false;
    for (const struct dirent *entry; fds && !is_held && (entry = readdir(fds));) {
        char target[PROC_PATH_SIZE] = {0};
        is_held = readlinkat(dirfd(fds), entry->d_name, target, sizeof target - 1) > 0 &&
                  text_equal(target, wanted);
    }
    if (fds)
        closedir(fds);
    return is_held;
}

/* The table is of the whole network namespace. Its last two columns are the inode and the path. */
char *proc_bound_socket(pid_t task, const char *part)
{
    char *line = NULL, *found = NULL, inode[32], path[128];
    size_t capacity = 0;
    FILE *table = open_file(task, "net/unix");
    while (table && !found && getline(&line, &capacity, table) > 0)
        if (sscanf(line, "%*s %*s %*s %*s %*s %*s %31s %127[^\n]", inode, path) == 2 &&
            strstr(path, part) && holds_socket(task, inode))
            found = strdup(path);
    free(line);
    if (table)
        fclose(table);
    return found;
}
