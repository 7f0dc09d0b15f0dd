/* The library that the compiler takes for its JIT, through --jitpath. All the work is done by the
 * real JIT, which the compiler gets directly if it is not one that the recorder knows. */
#include <stdio.h>

#include "jit-recorder/library/body.h"
#include "jit-recorder/library/old_glibc.h"
#include "jit-recorder/library/real_jit.h"
#include "jit-recorder/library/tables.h"
#include "jit-recorder/library/watch.h"

#define EXPORT __attribute__((visibility("default")))

EXPORT void jitStartup(void *host);
EXPORT struct jit *getJit(void);

static struct real_jit real;
static bool is_recording;

/* A C++ exception may pass through this frame. */
static int compile_method(struct jit *jit, struct jit_wrapper *wrapper,
                          struct jit_method_info *info, unsigned flags, uint8_t **code,
                          uint32_t *code_size)
{
    (void)jit;
    struct recorder_thread *thread = thread_enter();
    if (thread)
        watch_begin(thread, real.version, wrapper, info);
    int result = real.jit->methods->compile_method(real.jit, wrapper, info, flags, code, code_size);
    if (thread)
        watch_end(thread, wrapper);
    if (thread && result == 0) {
        thread->compilation.code_size = *code_size;
        body_record(thread);
    }
    return result;
}

static void write_record(struct recorder_thread *thread)
{
    if (!setjmp(thread->escape))
        tables_write(thread, real.object_path);
}

/* Called as the compiler exits, when the object file is complete. */
static void shut_down(struct jit *jit, void *info)
{
    (void)jit;
    struct recorder_thread *thread = thread_enter();
    if (thread)
        write_record(thread);
    real.jit->methods->shut_down(real.jit, info);
}

static void get_version(struct jit *jit, struct jit_guid *out)
{
    (void)jit;
    real.jit->methods->get_version(real.jit, out);
}

static void set_target_os(struct jit *jit, int os)
{
    (void)jit;
    real.jit->methods->set_target_os(real.jit, os);
}

void jitStartup(void *host)
{
    const char *obstacle = real_jit_start(&real, host);
    if (obstacle) { /* the build's check has seen that there is none, unless ilc is run by hand */
        fprintf(stderr, "aotsym: %s; publish with AotSymRecord=false\n", obstacle);
        exit(1);
    }
    tables_start_up(real.object_path);
    is_recording = real.version && thread_start_up();
}

struct jit *getJit(void)
{
    static const struct jit_methods methods = {compile_method, shut_down, get_version,
                                               set_target_os};
    static struct jit recorder = {&methods};
    return is_recording ? &recorder : real.jit;
}

/* The JIT's other exports, which the compiler calls when it has a profile. Each takes six
 * integers or pointers. */
#define PASS_ON(name)                                                                              \
    EXPORT uintptr_t name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,         \
                          uintptr_t f);                                                            \
    uintptr_t name(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f)   \
    {                                                                                              \
        return ((__typeof__(&name))dlsym(real.library, #name))(a, b, c, d, e, f);                  \
    }

PASS_ON(getLikelyClasses)
PASS_ON(getLikelyMethods)
