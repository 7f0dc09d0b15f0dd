#include "agent/thread_name.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "agent/clock.h"
#include "agent/managed.h"
#include "base/unicode.h"

#define LONGEST_PAUSE_NS SECOND

static void read_kernel_name(struct agent_thread *thread)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%u/comm", thread->id);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    ssize_t length = read(fd, thread->name, sizeof thread->name);
    if (length > 0)
        thread->name[length - 1] = 0; /* a newline */
    close(fd);
}

/* False if it must be tried again. */
static bool try_refresh(struct agent_thread *thread)
{
    struct managed_text name = {0};
    if (thread->statics_root) {
        if (!managed_heap_hold())
            return false;
        name = managed_thread_name(thread->statics_root);
        if (name.length)
            utf16_to_utf8(name.units, name.length, thread->name, sizeof thread->name);
        managed_heap_release();
    }
    if (!name.length)
        read_kernel_name(thread);
    return true;
}

void thread_name_refresh(struct agent_thread *thread)
{
    try_refresh(thread);
}

const char *thread_name(struct agent_thread *thread, uint64_t now_ns)
{
    if (now_ns >= thread->name_due_ns && try_refresh(thread)) {
        uint64_t pause = 4 * thread->name_pause_ns + MILLISECOND;
        thread->name_pause_ns = pause < LONGEST_PAUSE_NS ? pause : LONGEST_PAUSE_NS;
        thread->name_due_ns = now_ns + thread->name_pause_ns;
    }
    return thread->name;
}
