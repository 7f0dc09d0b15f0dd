#include "agent/own_memory.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "agent/hook_point.h"

enum { PAGE = 4096, RED_ZONE = 128, LARGEST_STACK = 1 << 30 };

static uint64_t page_of(uint64_t address)
{
    return address & ~(uint64_t)(PAGE - 1);
}

/* The kernel copies the set before it refuses the invalid operation. Every sandbox allows this. */
static bool is_readable(uint64_t page)
{
    return page && syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) != 0 &&
           errno == EINVAL;
}

/* glibc and musl put a thread's descriptor above its stack, in the same mapping. The kernel does
 * that with the first thread's file name. */
struct stack_extent stack_extent_of_caller(void)
{
    bool is_first = syscall(SYS_gettid) == getpid();
    uint64_t high = is_first ? getauxval(AT_EXECFN) : (uint64_t)pthread_self();
    return (struct stack_extent){high, high};
}

/* A guard page ends the search when `sp` is on a signal stack or a coroutine's. */
void stack_extent_reach(struct stack_extent *extent, uint64_t sp)
{
    uint64_t wanted = sp - RED_ZONE;
    while (wanted < extent->low && extent->high - wanted < LARGEST_STACK &&
           is_readable(page_of(extent->low - 1)))
        extent->low = page_of(extent->low - 1);
}

/* By the thread's id, because the process's stops serving when its first thread ends. */
static bool read_through_kernel(uint64_t address, void *out, size_t size)
{
    struct iovec to = {out, size}, from = {pointer_to(address), size};
    return syscall(SYS_process_vm_readv, syscall(SYS_gettid), &to, 1, &from, 1, 0) == (long)size;
}

static bool covers(struct stack_extent extent, uint64_t start, uint64_t end)
{
    return extent.low <= start && end <= extent.high;
}

bool own_memory_read(void *context, uint64_t address, void *out, size_t size)
{
    struct own_memory *memory = context;
    uint64_t end = address + size;
    if (end < address || address < PAGE)
        return false;
    if (!covers(memory->stack, address, end) && !covers(memory->side_stacks, address, end)) {
        if (memory->may_vanish)
            return read_through_kernel(address, out, size);
        for (uint64_t page = page_of(address); page < end; page += PAGE) {
            if (page != memory->readable_page && !is_readable(page))
                return false;
            memory->readable_page = page;
        }
    }
    memcpy(out, pointer_to(address), size);
    return true;
}
