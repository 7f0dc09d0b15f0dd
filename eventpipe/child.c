#include "eventpipe/child.h"

#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/text.h"
#include "base/vec.h"

#define PORTS "DOTNET_DiagnosticPorts"

enum { GRACE_MILLISECONDS = 10000, PAUSE_MILLISECONDS = 10 };

bool child_start(struct child *child, char **command, const char *port, bool keeps_off_stdout,
                 struct error *err)
{
    const char *others = getenv(PORTS);
    struct buffer ports = {0};
    buffer_printf(&ports, PORTS "=%s%s%s", port, others && *others ? ";" : "",
                  others ? others : "");
    VEC(char *) environment = {0};
    vec_push(&environment, (char *)buffer_cstring(&ports));
    for (char **variable = environ; *variable; variable++)
        if (!text_after(*variable, PORTS "="))
            vec_push(&environment, *variable);
    vec_push(&environment, NULL);

    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t restored;
    posix_spawn_file_actions_init(&files);
    if (keeps_off_stdout)
        posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    sigemptyset(&restored);
    sigaddset(&restored, SIGXFSZ);
    sigaddset(&restored, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    struct sigaction ours;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = SIG_IGN}, &ours);
    int problem =
        posix_spawnp(&child->pid, *command, &files, &attributes, command, environment.items);
    sigaction(SIGINT, &ours, NULL);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    vec_deinit(&environment);
    buffer_deinit(&ports);
    if (problem)
        child->pid = 0;
    return !problem || fail(err, ERR_IO, "%s: cannot be run: %s", *command, strerror(problem));
}

bool child_is_running(struct child *child)
{
    if (child->pid && waitpid(child->pid, &child->status, WNOHANG) != 0)
        child->pid = 0;
    return child->pid;
}

void child_end(struct child *child, pid_t traced)
{
    if (traced && traced != child->pid)
        kill(traced, SIGTERM);
    if (!child_is_running(child))
        return;
    kill(child->pid, SIGTERM);
    for (int waited = 0; child_is_running(child); waited += PAUSE_MILLISECONDS) {
        if (waited == GRACE_MILLISECONDS)
            kill(child->pid, SIGKILL);
        usleep(PAUSE_MILLISECONDS * 1000);
    }
    child->status = 0;
}
