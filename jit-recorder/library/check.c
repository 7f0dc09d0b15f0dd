/* Tells a build whether it can use the recorder, before it gives the compiler no way back.
 *
 * The build starts the compiler with the library in LD_PRELOAD and the path of the record in
 * AOTSYM_RECORDER_CHECK, so
 * the loader and the libc are those that the compilation will have. The answer is one line:
 * "ready", or why not. If the library does not load, the loader says why. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cursor.h"
#include "jit-recorder/format.h"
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

/* The build runs the compiler again if there is no record. */
static void remove_if_outdated(const char *record_path)
{
    uint8_t header[RECORD_MAGIC_SIZE + sizeof(uint32_t)];
    FILE *file = fopen(record_path, "re");
    if (!file)
        return;
    struct bytes bytes = {header, fread(header, 1, sizeof header, file)};
    fclose(file);
    struct cursor c = cursor_at(bytes, RECORD_MAGIC_SIZE);
    if (cursor_u32(&c) != RECORD_VERSION)
        unlink(record_path);
}

__attribute__((constructor)) static void check(void)
{
    const char *record_path = getenv("AOTSYM_RECORDER_CHECK");
    if (!record_path)
        return;
    remove_if_outdated(record_path);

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
