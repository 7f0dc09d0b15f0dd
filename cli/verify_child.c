#include "cli/verify_child.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/installation.h"

static bool run_worker(const char *path, bool deep, int outcome_fd, int *status, struct error *err)
{
    struct arena arena = {0};
    const char *worker = installation_path(&arena, "libexec/aotsym/verify-worker");
    const char *arguments[] = {worker, AOTSYM_VERSION, path, deep ? "deep" : "plain", NULL};

    pid_t child;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, outcome_fd, OUTCOME_FD);
    int code = posix_spawn(&child, worker, &actions, NULL, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (code)
        error_set(err, ERR_IO, "%s: %s; install aotsym again", worker, strerror(code));
    while (!code && waitpid(child, status, 0) < 0 && errno == EINTR)
        continue;
    arena_deinit(&arena);
    return !code;
}

static bool fail_unfinished(const char *path, int status, struct error *err)
{
    if (!WIFSIGNALED(status))
        return fail(err, ERR_IO, "%s: could not be checked, for the reason above", path);
    if (WTERMSIG(status) == SIGKILL)
        return fail(err, ERR_IO, "%s: the check was killed, perhaps for lack of memory", path);
    return fail(err, ERR_MALFORMED,
                "%s: the DWARF reader %s, so the symbols are probably damaged; copy or publish "
                "them again",
                path, WTERMSIG(status) == SIGXCPU ? "ran out of time" : "crashed");
}

const struct findings *verify_in_child(const char *path, bool deep, struct error *err)
{
    const struct outcome *outcome = MAP_FAILED;
    int status = 0, fd = memfd_create("outcome", 0);
    if (fd >= 0 && ftruncate(fd, sizeof *outcome) == 0)
        outcome = mmap(NULL, sizeof *outcome, PROT_READ, MAP_SHARED, fd, 0);
    bool ok = outcome != MAP_FAILED
                  ? run_worker(path, deep, fd, &status, err)
                  : fail(err, ERR_IO, "%s: cannot start the check: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);

    if (ok && outcome->is_finished && outcome->is_ok)
        return &outcome->findings;
    if (ok && outcome->is_finished)
        *err = outcome->err;
    else if (ok)
        fail_unfinished(path, status, err);
    if (outcome != MAP_FAILED)
        verify_release(&outcome->findings);
    return NULL;
}

void verify_release(const struct findings *findings)
{
    munmap((void *)findings, sizeof(struct outcome));
}
