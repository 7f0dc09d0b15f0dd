#include "eventpipe/endpoint.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "eventpipe/ipc.h"
#include "eventpipe/no_socket.h"
#include "eventpipe/proc.h"

static pid_t peer_of(int fd)
{
    struct ucred peer = {0};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    return peer.pid;
}

/* Goes through a descriptor, because the path may be longer than a socket's address. */
static bool dial(const struct endpoint *endpoint, int *fd, struct error *err)
{
    struct sockaddr_un address = {AF_UNIX};
    int file = open(endpoint->path, O_PATH | O_CLOEXEC);
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
    *fd = file < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool ok = (*fd >= 0 && connect(*fd, (struct sockaddr *)&address, sizeof address) == 0) ||
              fail(err, ERR_IO, "cannot connect to %s: %s", endpoint->path, strerror(errno));
    if (file >= 0)
        close(file);
    if (!ok && *fd >= 0) {
        close(*fd);
        *fd = -1;
    }
    return ok;
}

/* An earlier process with the same id may have left one, or one in another container may have it.
 */
static bool find_in(struct endpoint *endpoint, const char *folder)
{
    char prefix[64];
    snprintf(prefix, sizeof prefix, SOCKET_NAME_START "%ld-", proc_inner_pid(endpoint->pid));
    DIR *entries = opendir(folder);
    bool is_found = false;
    for (const struct dirent *entry; entries && !is_found && (entry = readdir(entries));) {
        struct error ignored;
        int fd;
        if (!text_after(entry->d_name, prefix) || !text_ends_with(entry->d_name, "-socket") ||
            snprintf(endpoint->path, PATH_MAX, "%s/%s", folder, entry->d_name) >= PATH_MAX ||
            !dial(endpoint, &fd, &ignored))
            continue;
        is_found = peer_of(fd) == endpoint->pid;
        close(fd);
    }
    if (entries)
        closedir(entries);
    return is_found;
}

/* Where the process's own files are closed to us, it may still share a folder with us. */
static bool find_in_its(struct endpoint *endpoint, const char *folder)
{
    char path[PATH_MAX];
    proc_path_of(endpoint->task, folder, path);
    return find_in(endpoint, path) || (access(path, X_OK) != 0 && find_in(endpoint, folder));
}

bool endpoint_find(struct endpoint *endpoint, pid_t id, struct error *err)
{
    static const char *const variables[] = {"TMPDIR", "TMP", "TEMP"};
    *endpoint = (struct endpoint){proc_process_of(id)};
    if (kill(endpoint->pid, 0) != 0)
        return fail(err, ERR_IO,
                    errno == ESRCH ? "there is no such process"
                                   : "it belongs to another user; run aotsym as that user");
    if (!(endpoint->task = proc_live_task(endpoint->pid)))
        return fail(err, ERR_IO, "it has ended");
    bool is_found = false;
    char *preferred = NULL;
    for (size_t i = 0; !is_found && i < COUNT_OF(variables); i++) {
        char *folder = proc_variable(endpoint->task, variables[i]);
        is_found = folder && find_in_its(endpoint, folder);
        if (preferred)
            free(folder);
        else
            preferred = folder;
    }
    is_found = is_found || find_in_its(endpoint, "/tmp") ||
               no_socket_explain(endpoint->task, preferred ? preferred : "/tmp", err);
    free(preferred);
    return is_found;
}

bool endpoint_has_own_root(const struct endpoint *endpoint)
{
    char path[64];
    struct stat ours, theirs;
    snprintf(path, sizeof path, "/proc/%d/root", endpoint->task);
    return stat("/", &ours) == 0 && stat(path, &theirs) == 0 &&
           (ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino);
}

bool endpoint_listen(struct endpoint *endpoint, struct error *err)
{
    /* The runtime takes no longer path, and splits its variable at these characters. */
    struct sockaddr_un address = {AF_UNIX};
    const char *temporary = getenv("TMPDIR");
    if (!temporary || *temporary != '/' || strlen(temporary) > 80 || strpbrk(temporary, ",;"))
        temporary = "/tmp";
    *endpoint = (struct endpoint){.offered = -1};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/aotsym-XXXXXX", temporary);
    if (!mkdtemp(address.sun_path))
        return fail(err, ERR_IO, "cannot make a folder in %s: %s", temporary, strerror(errno));
    snprintf(endpoint->path, sizeof endpoint->path, "%s/port", address.sun_path);
    memcpy(address.sun_path, endpoint->path, sizeof address.sun_path - 1);

    endpoint->is_listening = true;
    endpoint->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return (endpoint->listener >= 0 &&
            bind(endpoint->listener, (struct sockaddr *)&address, sizeof address) == 0 &&
            listen(endpoint->listener, SOMAXCONN) == 0) ||
           fail(err, ERR_IO, "cannot listen at %s: %s", endpoint->path, strerror(errno));
}

/* A runtime dials again whenever its connection is used or closed, so the second one is held. */
static void put_off(struct endpoint *endpoint, pid_t pid, int fd)
{
    size_t kept = 0;
    bool is_resumed = false;
    vec_each (bystander, &endpoint->bystanders) {
        bool is_over = bystander->pid == pid || !proc_live_task(bystander->pid);
        is_resumed |= bystander->pid == pid;
        if (!is_over)
            endpoint->bystanders.items[kept++] = *bystander;
        else if (bystander->fd >= 0)
            close(bystander->fd);
    }
    endpoint->bystanders.count = kept;
    if (!is_resumed) {
        struct error ignored;
        ipc_resume(fd, &ignored);
        close(fd);
    }
    vec_push(&endpoint->bystanders, (struct bystander){pid, is_resumed ? fd : -1});
}

void endpoint_serve(struct endpoint *endpoint)
{
    for (int fd; endpoint->is_listening &&
                 (fd = accept4(endpoint->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        struct error ignored;
        pid_t pid = peer_of(fd);
        if (!ipc_read_greeting(fd, &ignored)) {
            close(fd);
        } else if (endpoint->pid && pid != endpoint->pid) {
            put_off(endpoint, pid, fd);
        } else {
            if (endpoint->offered >= 0)
                close(endpoint->offered);
            endpoint->pid = pid;
            endpoint->offered = fd;
        }
    }
}

bool endpoint_connect(struct endpoint *endpoint, int *fd, struct error *err)
{
    if (!endpoint->is_listening)
        return dial(endpoint, fd, err);
    for (time_t end = time(NULL) + IPC_REPLY_SECONDS; endpoint->offered < 0;) {
        if (time(NULL) > end || !proc_live_task(endpoint->pid))
            return fail(err, ERR_IO, "it did not connect again");
        poll(&(struct pollfd){endpoint->listener, POLLIN}, 1, 100);
        endpoint_serve(endpoint);
    }
    *fd = endpoint->offered;
    endpoint->offered = -1;
    return true;
}

void endpoint_close(struct endpoint *endpoint)
{
    if (endpoint->is_listening) {
        vec_each (bystander, &endpoint->bystanders)
            if (bystander->fd >= 0)
                close(bystander->fd);
        if (endpoint->offered >= 0)
            close(endpoint->offered);
        if (endpoint->listener >= 0)
            close(endpoint->listener);
        unlink(endpoint->path);
        *strrchr(endpoint->path, '/') = 0;
        rmdir(endpoint->path);
    }
    vec_deinit(&endpoint->bystanders);
    *endpoint = (struct endpoint){0};
}
