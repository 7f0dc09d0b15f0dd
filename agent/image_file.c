#include "agent/image_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

struct bytes image_file_map(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return (struct bytes){0};
    off_t size = lseek(fd, 0, SEEK_END);
    void *data = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    close(fd);
    return data == MAP_FAILED ? (struct bytes){0} : (struct bytes){data, (size_t)size};
}

void image_file_unmap(struct bytes file)
{
    if (file.size)
        munmap((void *)file.data, file.size);
}
