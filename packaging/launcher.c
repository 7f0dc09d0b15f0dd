/* launcher.c: stands in a package where a program is installed, and starts the real one.
 *
 * That is PREFIX/bundle/NAME. It runs on the host's glibc if that is as new as the one in the
 * bundle, since the host's libcurl and LLVM may need it, and otherwise on the bundle's own. This is
 * a static program, not a script, because a container may have no shell, and dash drops variables
 * such as Logging:LogLevel from the environment. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __aarch64__
#define HOST_LOADER "/lib/ld-linux-aarch64.so.1"
#else
#define HOST_LOADER "/lib64/ld-linux-x86-64.so.2"
#endif

/* The N of glibc 2.N, from the text of `ld.so --version`. Zero for any other loader, and for one
 * before 2.33, which has no such text. */
static long glibc_release(const char *loader)
{
    static const char mark[] = " release version 2.";
    int fd = open(loader, O_RDONLY | O_CLOEXEC);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    const char *bytes = size > 0 ? mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    const char *found =
        bytes && bytes != MAP_FAILED ? memmem(bytes, (size_t)size, mark, strlen(mark)) : NULL;
    return found ? strtol(found + strlen(mark), NULL, 10) : 0;
}

/* Looks in each folder above this file. */
static bool find_bundle(char **program, char **loader)
{
    static char self[PATH_MAX];
    if (readlink("/proc/self/exe", self, sizeof self - 1) <= 0)
        return false;
    const char *name = strrchr(self, '/') + 1;
    for (char *slash; (slash = strrchr(self, '/'));) {
        *slash = 0;
        if (asprintf(loader, "%s/bundle/ld.so", self) > 0 && access(*loader, F_OK) == 0)
            return asprintf(program, "%s/bundle/%s", self, name) > 0;
    }
    return false;
}

int main(int argc, char **argv)
{
    char *program, *loader;
    if (!find_bundle(&program, &loader)) {
        fputs("aotsym: its folder `bundle` was not found. Link to the command instead of copying "
              "it, and have /proc mounted\n",
              stderr);
        return 2;
    }
    char *arguments[argc + 4];
    arguments[0] = loader;
    arguments[1] = "--library-path";
    arguments[2] = "$ORIGIN/glibc";
    arguments[3] = program;
    memcpy(arguments + 4, argv + 1, (size_t)argc * sizeof *argv);

    char **command = glibc_release(HOST_LOADER) < glibc_release(loader) ? arguments : arguments + 3;
    execv(command[0], command);
    fprintf(stderr, "aotsym: %s: %s; install aotsym again\n", command[0], strerror(errno));
    return 2;
}
