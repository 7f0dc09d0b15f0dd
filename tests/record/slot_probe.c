/* A JIT for --jitpath that has the compiler name its callbacks, and prints the recorder's row for
 * the JIT in $REAL_JIT. It calls each callback in a child process, with no compiler behind it. The
 * unhandled exception's stack then has the name. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jit-recorder/library/interface.h"

#define NAME(name) #name,

void jitStartup(void *host);
struct jit *getJit(void);

static struct jit *real;

static void print_row(void)
{
    static const char *const names[] = {JIT_CALLBACKS(NAME)};
    struct jit_guid guid;
    char text[JIT_GUID_TEXT_SIZE];
    real->methods->get_version(real, &guid);
    jit_format_guid(&guid, text);
    const struct jit_version *version = jit_find_version(text);
    printf("guid %s\ncount %d\n", text, version ? version->slot_count : 0);
    for (size_t i = 0; i < JIT_CALLBACK_COUNT; i++)
        printf("row %s %d\n", names[i], version ? version->slots[i] : JIT_NO_SLOT);
}

static int compile_method(struct jit *jit, struct jit_wrapper *wrapper,
                          struct jit_method_info *info, unsigned flags, uint8_t **code,
                          uint32_t *code_size)
{
    (void)jit, (void)info, (void)flags, (void)code, (void)code_size;
    print_row();
    dup2(STDOUT_FILENO, STDERR_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    void **callbacks = wrapper->callbacks;
    Dl_info place;
    for (size_t i = 0; i < JIT_MAX_SLOTS && dladdr(callbacks[i], &place); i++) {
        printf("\nslot %zu\n", i);
        fflush(stdout);
        if (fork() == 0) {
            ((void (*)(void *, void *))callbacks[i])(NULL, NULL);
            _exit(1);
        }
        int status = 0;
        wait(&status);
        if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGABRT)
            break; /* past the table's end */
    }
    _exit(0);
}

static void get_version(struct jit *jit, struct jit_guid *out)
{
    (void)jit;
    real->methods->get_version(real, out);
}

static void shut_down(struct jit *jit, void *info)
{
    (void)jit, (void)info;
}

static void set_target_os(struct jit *jit, int os)
{
    (void)jit, (void)os;
}

void jitStartup(void *host)
{
    void *library = dlopen(getenv("REAL_JIT"), RTLD_LAZY);
    ((__typeof__(&jitStartup))dlsym(library, "jitStartup"))(host);
    real = ((__typeof__(&getJit))dlsym(library, "getJit"))();
}

struct jit *getJit(void)
{
    static const struct jit_methods methods = {compile_method, shut_down, get_version,
                                               set_target_os};
    static struct jit probe = {&methods};
    return &probe;
}
