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

/* Of a socket's 107 bytes, its own name takes up to 44. */
enum { SAFE_FOLDER_LENGTH = 63 };

/* The rest of the first record of /proc/PID/`file` that starts with `prefix`, or NULL. To be freed.
 */
static char *proc_field(pid_t pid, const char *file, int separator, const char *prefix)
{
    char path[64], *record = NULL, *value = NULL;
    size_t capacity = 0;
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    FILE *stream = fopen(path, "re");
    while (stream && !value && getdelim(&record, &capacity, separator, stream) > 0)
        if (text_after(record, prefix))
            value = strdup(text_after(record, prefix));
    free(record);
    if (stream)
        fclose(stream);
    return value;
}

/* What the process takes its own id to be. */
static long inner_pid(pid_t pid)
{
    char *ids = proc_field(pid, "status", '\n', "NSpid:");
    const char *last = ids ? strrchr(ids, '\t') : NULL;
    long inner = last ? strtol(last, NULL, 10) : pid;
    free(ids);
    return inner;
}

/* A child that has not been waited for counts too. */
static bool has_ended(pid_t pid)
{
    char *state = proc_field(pid, "status", '\n', "State:\t");
    bool is_gone = !state || *state == 'Z';
    free(state);
    return is_gone;
}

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
    snprintf(prefix, sizeof prefix, "dotnet-diagnostic-%ld-", inner_pid(endpoint->pid));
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

bool endpoint_find(struct endpoint *endpoint, pid_t pid, struct error *err)
{
    static const char *const variables[] = {"TMPDIR=", "TMP=", "TEMP=", NULL};
    size_t length = 0; /* of the folder that the process prefers */
    *endpoint = (struct endpoint){pid};
    if (kill(pid, 0) != 0)
        return fail(err, ERR_IO,
                    errno == ESRCH ? "there is no such process"
                                   : "it belongs to another user; run aotsym as that user");
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        char *set = variables[i] ? proc_field(pid, "environ", 0, variables[i]) : strdup("/tmp");
        char folder[PATH_MAX];
        bool is_set = set && *set;
        if (is_set)
            snprintf(folder, sizeof folder, "/proc/%d/%s/%s", pid, *set == '/' ? "root" : "cwd",
                     set);
        bool is_found = is_set && (find_in(endpoint, folder) ||
                                   (access(folder, X_OK) != 0 && find_in(endpoint, set)));
        if (is_set && !length)
            length = strlen(set);
        free(set);
        if (is_found)
            return true;
    }
    if (length > SAFE_FOLDER_LENGTH)
        return fail(err, ERR_UNSUPPORTED,
                    "it has no diagnostics socket. Its TMPDIR has %zu bytes, and more than %d may "
                    "leave no room for one",
                    length, SAFE_FOLDER_LENGTH);
    return fail(err, ERR_UNSUPPORTED, "it has no diagnostics socket");
}

bool endpoint_has_own_root(const struct endpoint *endpoint)
{
    char path[64];
    struct stat ours, theirs;
    snprintf(path, sizeof path, "/proc/%d/root", endpoint->pid);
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
        bool is_over = bystander->pid == pid || has_ended(bystander->pid);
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
        if (time(NULL) > end || has_ended(endpoint->pid))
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
