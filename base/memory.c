#include "base/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_SIZE ((size_t)2 << 20)

_Noreturn void memory_exhausted(void)
{
    fputs("aotsym: out of memory; no file was changed\n", stderr);
    _exit(2);
}

/* Large blocks are read in no order, and huge pages save most of the faults and misses that that
 * costs. The advice covers whole pages, since a mapping in two parts could not grow in place. */
static void *advised(void *block, size_t size)
{
    if (!block)
        memory_exhausted();
    if (size >= 4 * HUGE_PAGE_SIZE) {
        size_t slack = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
        madvise((char *)block - slack, malloc_usable_size(block) + slack, MADV_HUGEPAGE);
    }
    return block;
}

void *memory_zeroed(size_t count, size_t size)
{
    return advised(calloc(count ? count : 1, size), count * size);
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return advised(reallocarray(block, count ? count : 1, size), count * size);
}

void memory_return_promptly(void)
{
    mallopt(M_MMAP_THRESHOLD, 256 * 1024);
}

char *memory_vformat(const char *format, va_list args)
{
    char *text;
    if (vasprintf(&text, format, args) < 0)
        memory_exhausted();
    return text;
}
