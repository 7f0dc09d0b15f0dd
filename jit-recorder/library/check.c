/* Tells a build whether it can use the recorder, before it gives the compiler no way back.
 *
 * The build starts the compiler with the library in LD_PRELOAD and AOTSYM_RECORDER_CHECK set, so
 * the loader and the libc are those that the compilation will have. The answer is one line:
 * "ready", or why not. If the library does not load, the loader says why. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "jit-recorder/library/real_jit.h"

static void *allocate(void *host, size_t size)
{
    (void)host;
    return malloc(size);
}

static void release(void *host, void *block)
{
    (void)host;
    free(block);
}

static int get_number(void *host, const void *name, int usual)
{
    (void)host, (void)name;
    return usual;
}

static void *get_text(void *host, const void *name)
{
    (void)host, (void)name;
    return NULL;
}

__attribute__((constructor)) static void check(void)
{
    if (!getenv("AOTSYM_RECORDER_CHECK"))
        return;
    /* An ICorJitHost with no settings. A JIT tells its version only once it has been started. */
    void *methods[] = {allocate, release, get_number, get_text, release}, *host = methods;
    struct real_jit real = {0};
    const char *obstacle = real_jit_start(&real, &host);
    if (obstacle)
        puts(obstacle);
    else if (!real.version)
        printf("aotsym " AOTSYM_VERSION " does not know this compiler's JIT (%s)\n", real.guid);
    else
        puts("ready");
    fflush(stdout);
    _exit(0);
}
