#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool file_read(const char *path, size_t limit, struct buffer *out, struct error *err)
{
    enum { CHUNK = 1 << 16 };
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    bool ok = fd >= 0;
    for (ssize_t count = 1; ok && count && out->size <= limit;) {
        buffer_reserve(out, CHUNK);
        count = read(fd, out->data + out->size, CHUNK);
        out->size += count > 0 ? (size_t)count : 0;
        ok = count >= 0 || errno == EINTR;
    }
    if (!ok)
        error_set(err, ERR_IO, "%s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    return ok;
}

bool file_make_folders(const char *path, mode_t mode, struct error *err)
{
    struct arena scratch = {0};
    char *partial = arena_strdup(&scratch, path);
    bool ok = true;
    for (char *slash = partial; ok && *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        ok = mkdir(partial, mode) == 0 || errno == EEXIST ||
             fail(err, ERR_IO, "%s: cannot be made: %s", partial, strerror(errno));
    }
    arena_deinit(&scratch);
    return ok;
}
