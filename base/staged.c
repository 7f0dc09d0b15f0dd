#include "base/staged.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

/* After this much the disk is set to work, so that the commit has little to wait for. */
enum { WRITE_BEHIND_SIZE = 8 << 20 };
enum { LINK_DEPTH_LIMIT = 40 }; /* the kernel's own */

static bool fail_to_write(const struct staged_file *file, struct error *err)
{
    return fail(err, ERR_IO, "%s: cannot be written: %s", file->name, strerror(errno));
}

/* The first `length` bytes of `start`, then `end`; for free(). */
static char *joined(const char *start, size_t length, const char *end)
{
    char *text;
    if (asprintf(&text, "%.*s%s", (int)length, start, end) < 0)
        memory_exhausted();
    return text;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_open_as(const char *path, int fd)
{
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(fd, &opened) == 0 && is_same_file(&named, &opened);
}

/* The links under /proc/PID/fd stand for open files, whatever name they show. */
static bool is_descriptor_link(const char *link)
{
    char *folder = joined(link, (size_t)(path_file_name(link) - link), ".");
    struct statfs system;
    bool is_in_proc = statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
    free(folder);
    return is_in_proc;
}

/* The regular file that `path` leads to, which need not exist yet; for free(). NULL if it leads to
 * anything else. */
static char *find_replaceable(const char *path)
{
    char *current = joined("", 0, path), target[PATH_MAX];
    for (unsigned depth = 0; depth < LINK_DEPTH_LIMIT; depth++) {
        struct stat status;
        if (lstat(current, &status) != 0 || S_ISREG(status.st_mode))
            return current;
        ssize_t length = readlink(current, target, sizeof target - 1);
        if (length < 0 || is_descriptor_link(current))
            break;
        target[length] = 0;
        size_t folder_length = *target == '/' ? 0 : (size_t)(path_file_name(current) - current);
        char *next = joined(current, folder_length, target);
        free(current);
        current = next;
    }
    free(current);
    return NULL;
}

/* Creates and locks `path`. The file is always a new one, so that the kernel applies the umask and
 * nobody else has it open. One that is in the way is removed once its writer has let go of it. */
static int create_locked(const char *path, mode_t mode)
{
    for (;;) {
        int fd = open(path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, mode);
        bool is_new = fd >= 0;
        if (!is_new && errno != EEXIST)
            return -1;
        if (!is_new)
            fd = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        if (fd < 0 && errno == ENOENT)
            continue;
        if (fd < 0)
            return -1;

        flock(fd, LOCK_EX); /* some file systems have no locks */
        bool is_still_there = is_open_as(path, fd);
        if (is_new && is_still_there)
            return fd;
        int error = is_still_there && unlink(path) != 0 ? errno : 0;
        close(fd);
        errno = error;
        if (error)
            return -1;
    }
}

static bool open_temporary(struct staged_file *file, mode_t mode, struct error *err)
{
    struct stat old;
    bool is_replacing = stat(file->path, &old) == 0;
    char *temporary = joined(file->path, strlen(file->path), ".aotsym-tmp");
    file->fd = create_locked(temporary, is_replacing ? 0600 : mode);
    if (file->fd < 0) {
        fail_to_write(file, err);
        free(temporary);
        return false;
    }
    file->temporary = temporary;
    file->is_open = true;
    if (is_replacing)
        fchmod(file->fd, old.st_mode & ACCESSPERMS); /* some mounts have no modes */
    return true;
}

bool staged_open(struct staged_file *file, const char *path, mode_t mode, struct error *err)
{
    *file = (struct staged_file){.name = joined("", 0, path), .path = find_replaceable(path)};
    if (file->path)
        return open_temporary(file, mode, err);
    /* Behind a descriptor may be a file that the shell opened with `>>`. */
    struct stat status;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    file->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | (is_file ? O_APPEND : 0));
    file->is_open = file->fd >= 0;
    return file->is_open || fail_to_write(file, err);
}

bool staged_is_standard_output(const char *path)
{
    struct stat status; /* a device such as /dev/null can serve several writers */
    return text_equal(path, "-") || (is_open_as(path, STDOUT_FILENO) && stat(path, &status) == 0 &&
                                     !S_ISCHR(status.st_mode));
}

static bool is_elf_file(const char *path)
{
    char magic[SELFMAG];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool is_elf = read(fd, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
    close(fd);
    return is_elf;
}

bool staged_check_output(const char *path, const char *input, struct error *err)
{
    struct stat status;
    if (text_equal(path, "-") || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    if (input &&
        (text_equal(input, "-") ? is_open_as(path, STDIN_FILENO) : file_is_same(path, input)))
        return fail(err, ERR_IO, "%s: is the input; give another output", path);
    return !is_elf_file(path) ||
           fail(err, ERR_IO,
                "%s: is a program, a symbol file or a core, and those are only input; give another "
                "output",
                path);
}

bool staged_open_output(struct staged_file *file, const char *path, const char *input,
                        struct error *err)
{
    *file = (struct staged_file){0};
    if (!staged_check_output(path, input, err))
        return false;
    if (!staged_is_standard_output(path))
        return staged_open(file, path, DEFFILEMODE, err);
    /* The descriptor is shared, not opened again: it may be a socket, or have a position. */
    file->name = joined("", 0, text_equal(path, "-") ? "standard output" : path);
    file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    file->is_open = file->fd >= 0;
    return file->is_open || fail_to_write(file, err);
}

bool staged_write(struct staged_file *file, struct bytes bytes, struct error *err)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = write(file->fd, bytes.data + done, bytes.size - done);
        if (written < 0 && errno != EINTR)
            return fail_to_write(file, err);
        done += written > 0 ? (size_t)written : 0;
    }
    file->unsynced_size += bytes.size;
    if (file->unsynced_size >= WRITE_BEHIND_SIZE) {
        sync_file_range(file->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
        file->unsynced_size = 0;
    }
    return true;
}

bool staged_copy(struct staged_file *file, const struct mapping *source, struct error *err)
{
    enum { CHUNK = 1 << 20 };
    for (struct cursor c = cursor_at(source->bytes, 0); cursor_left(&c);) {
        struct bytes chunk = cursor_bytes(&c, cursor_left(&c) < CHUNK ? cursor_left(&c) : CHUNK);
        if (!staged_write(file, chunk, err))
            return false;
        mapping_evict(source, chunk);
    }
    sync_file_range(file->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
    return true;
}

bool staged_write_start(struct staged_file *file, struct bytes bytes, struct error *err)
{
    return pwrite(file->fd, bytes.data, bytes.size, 0) == (ssize_t)bytes.size ||
           fail_to_write(file, err);
}

static void release(struct staged_file *file)
{
    if (file->is_open)
        close(file->fd);
    free(file->temporary);
    file->temporary = NULL;
    file->is_open = false;
}

bool staged_commit(struct staged_file *file, struct error *err)
{
    if (file->temporary && (fsync(file->fd) != 0 || rename(file->temporary, file->path) != 0))
        return fail_to_write(file, err);
    release(file);
    return true;
}

void staged_close(struct staged_file *file)
{
    if (file->temporary)
        unlink(file->temporary);
    release(file);
    free(file->name);
    free(file->path);
    *file = (struct staged_file){0};
}

bool staged_save(const char *path, mode_t mode, struct bytes bytes, struct error *err)
{
    struct staged_file file = {0};
    bool ok = staged_open(&file, path, mode, err) && staged_write(&file, bytes, err) &&
              staged_commit(&file, err);
    staged_close(&file);
    return ok;
}
