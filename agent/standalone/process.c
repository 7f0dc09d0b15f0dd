#include "agent/standalone/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/clock.h"

enum { GETRANDOM_NONBLOCK = 1, START_TIME_FIELD = 22 };

/* Returns the length, and adds a terminating zero. */
static size_t read_start_of(const char *path, char *out, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, out, size - 1);
    if (fd >= 0)
        close(fd);
    out[length > 0 ? length : 0] = 0;
    return length > 0 ? (size_t)length : 0;
}

const uint8_t *process_cookie(void)
{
    static uint64_t cookie[2];
    if (!cookie[0]) {
        cookie[0] = clock_read(CLOCK_REALTIME); /* should the kernel refuse */
        cookie[1] = (uint64_t)getpid();
        syscall(SYS_getrandom, cookie, sizeof cookie, GETRANDOM_NONBLOCK);
    }
    return (const uint8_t *)cookie;
}

void process_command_line(char out[COMMAND_LINE_SIZE])
{
    size_t length = read_start_of("/proc/self/cmdline", out, COMMAND_LINE_SIZE);
    for (size_t i = 0; i + 1 < length; i++)
        if (!out[i])
            out[i] = ' ';
}

uint64_t process_start_time(void)
{
    char status[1024];
    read_start_of("/proc/self/stat", status, sizeof status);
    const char *field = strrchr(status, ')'); /* the end of the second, which may hold anything */
    for (int i = 2; field && i < START_TIME_FIELD; i++)
        field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}
