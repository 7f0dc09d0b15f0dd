#include "base/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static bool map_descriptor(struct mapping *mapping, int fd, struct error *err)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return fail(err, ERR_IO, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(err, ERR_IO,
                    S_ISDIR(status.st_mode) ? "is a folder, not a file" : "is not a regular file");
    mapping->mode = status.st_mode & 0777;
    if (status.st_size == 0)
        return true;
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        return fail(err, ERR_IO, "cannot be mapped: %s", strerror(errno));
    mapping->bytes = (struct bytes){data, (size_t)status.st_size};
    return true;
}

bool mapping_open(struct mapping *mapping, const char *path, struct error *err)
{
    *mapping = (struct mapping){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not make us wait */
    if (fd < 0)
        return fail(err, ERR_IO, "%s: %s", path, strerror(errno));
    bool ok = map_descriptor(mapping, fd, err) || fail_in(err, path);
    close(fd);
    return ok;
}

void mapping_evict(const struct mapping *mapping, struct bytes part)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t start = (uintptr_t)part.data - (uintptr_t)mapping->bytes.data;
    if (start >= mapping->bytes.size || part.size > mapping->bytes.size - start)
        return;
    size_t slack = start % page;
    madvise((void *)(part.data - slack), part.size + slack, MADV_DONTNEED);
}

void mapping_close(struct mapping *mapping)
{
    if (mapping->bytes.data)
        munmap((void *)mapping->bytes.data, mapping->bytes.size);
    *mapping = (struct mapping){0};
}
