/* For LD_PRELOAD: fails the recorder's allocation number $FAILING_ALLOCATION, and says so. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): glibc's own names for the two */
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

static bool fails(void *caller)
{
    static const char message[] = "an allocation failed\n";
    static atomic_long count;
    const char *failing = getenv("FAILING_ALLOCATION");
    Dl_info info;
    return failing && dladdr(caller, &info) && strstr(info.dli_fname, "/recorder.so") &&
           ++count == atol(failing) && write(STDOUT_FILENO, message, strlen(message));
}

void *calloc(size_t count, size_t size) /* NOLINT(readability-inconsistent-*) */
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size) /* NOLINT(readability-inconsistent-*) */
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_realloc(block, size);
}
