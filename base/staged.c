#include "base/staged.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

/* After this much the disk is set to work, so that the commit has little to wait for. */
enum { WRITE_BEHIND_SIZE = 8 << 20 };

static bool fail_to_write(const struct staged_file *file, struct error *err)
{
    return fail(err, ERR_IO, "%s: cannot be written: %s", file->path, strerror(errno));
}

/* Opens and locks `path`, trying again if the lock's last holder renamed or deleted the file. */
static int open_locked(const char *path)
{
    for (;;) {
        struct stat opened, named;
        int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
        if (fd < 0)
            return -1;
        flock(fd, LOCK_EX); /* a file system without locks still gets a whole file */
        if (fstat(fd, &opened) != 0)
            return fd;
        if (stat(path, &named) == 0 && opened.st_ino == named.st_ino)
            return fd;
        close(fd);
    }
}

bool staged_open(struct staged_file *file, const char *path, mode_t mode, struct error *err)
{
    char *resolved = realpath(path, NULL), *temporary;
    *file = (struct staged_file){.path = resolved ? resolved : strdup(path)};
    if (!file->path || asprintf(&temporary, "%s.aotsym-tmp", file->path) < 0)
        memory_exhausted();

    file->fd = open_locked(temporary);
    if (file->fd < 0) {
        fail_to_write(file, err);
        free(temporary);
        return false;
    }
    file->temporary = temporary;
    fchmod(file->fd, mode); /* some mounts have no modes */
    return ftruncate(file->fd, 0) == 0 || fail_to_write(file, err);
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

static void release_temporary(struct staged_file *file)
{
    close(file->fd);
    free(file->temporary);
    file->temporary = NULL;
}

bool staged_commit(struct staged_file *file, struct error *err)
{
    if (fsync(file->fd) != 0 || rename(file->temporary, file->path) != 0)
        return fail_to_write(file, err);
    release_temporary(file);
    return true;
}

void staged_close(struct staged_file *file)
{
    if (file->temporary) {
        unlink(file->temporary);
        release_temporary(file);
    }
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
