/* process.c: a live process as a target. See proc(5). */
#include <errno.h>
#include <stdio.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "inspect/backends.h"
#include "inspect/modules.h"
#include "inspect/tracer.h"

#ifdef __aarch64__
#define HOST_ARCH ARCH_ARM64
#else
#define HOST_ARCH ARCH_X64
#endif

struct process {
    struct tracer tracer;
    pid_t thread; /* through which memory and files are reached: the first, unless that has ended */
    bool is_paused;
    double paused_since;
};

static size_t read_process(void *context, uint64_t address, void *out, size_t size)
{
    const struct target *target = context;
    struct iovec here = {out, size};
    struct iovec there = {(void *)address, size}; /* NOLINT(performance-no-int-to-ptr) */
    ssize_t got = process_vm_readv(target->process->thread, &here, 1, &there, 1, 0);
    return got > 0 ? (size_t)got : 0;
}

static const char *proc_path(struct target *target, const char *name)
{
    return arena_printf(&target->arena, "/proc/%d/%s", target->process->thread, name);
}

/* The number after `key` at the start of a line, or -1. */
static long number_in_file(const char *path, const char *key)
{
    FILE *file = fopen(path, "re");
    long number = -1;
    for (char line[256]; file && number < 0 && fgets(line, sizeof line, file);)
        if (text_after(line, key))
            number = strtol(text_after(line, key), NULL, 10);
    if (file)
        fclose(file);
    return number;
}

static const char *reason_for_refusal(struct target *target)
{
    const char *status = proc_path(target, "status");
    long tracer = number_in_file(status, "TracerPid:"), user = number_in_file(status, "Uid:");
    long scope = number_in_file("/proc/sys/kernel/yama/ptrace_scope", "");
    struct arena *arena = &target->arena;
    if (tracer > 0)
        return arena_printf(
            arena, "process %ld, such as a debugger, is tracing it already; detach that first",
            tracer);
    if (scope == 3)
        return "kernel.yama.ptrace_scope is 3, which forbids ptrace until a restart; use a core "
               "file";
    if (geteuid() != 0 && user >= 0 && user != geteuid())
        return arena_printf(
            arena, "it belongs to user %ld, and ptrace needs that user or root; use sudo", user);
    if (geteuid() != 0 && scope > 0)
        return arena_printf(
            arena,
            "kernel.yama.ptrace_scope is %ld, so ptrace needs root or CAP_SYS_PTRACE; use sudo",
            scope);
    return "ptrace is not permitted; use root with CAP_SYS_PTRACE, which a container gets from "
           "`--cap-add SYS_PTRACE`";
}

static bool fail_to_attach(struct target *target, int error, struct error *err)
{
    if (error == ESRCH || error == ENOENT)
        return fail(err, ERR_IO, "process %u is not running", target->pid);
    return fail(err, ERR_IO, "process %u cannot be inspected: %s", target->pid,
                error == EPERM || error == EACCES ? reason_for_refusal(target) : strerror(error));
}

/* "55d0-55e0 r-xp 00001000 08:01 1234    /path with spaces" */
static bool parse_mapping(char *line, struct mapped_file *out)
{
    char *rest;
    line[strcspn(line, "\n")] = 0;
    out->start = strtoull(line, &rest, 16);
    out->end = *rest == '-' ? strtoull(rest + 1, &rest, 16) : 0;
    rest = *rest ? strchr(rest + 1, ' ') : NULL;
    if (!rest)
        return false;
    out->offset = strtoull(rest, &rest, 16);
    out->path = strpbrk(rest, "/[");
    return out->path;
}

static bool read_modules(struct target *target, struct error *err)
{
    FILE *maps = fopen(proc_path(target, "maps"), "re");
    if (!maps)
        return fail_to_attach(target, errno, err);
    VEC(struct mapped_file) files = {0};
    struct arena arena = {0};
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, maps) > 0;) {
        struct mapped_file file;
        if (!parse_mapping(line, &file))
            continue;
        file.path = arena_strdup(&arena, file.path);
        if (text_equal(file.path, "[vdso]"))
            modules_add(target, file.path, file.start);
        else if (*file.path == '/')
            vec_push(&files, file);
    }
    fclose(maps);
    modules_add_mapped(target, files.items, files.count);
    free(line);
    vec_deinit(&files);
    arena_deinit(&arena);
    return true;
}

bool target_open_process(struct target *target, uint32_t pid, const char *program,
                         const char *sysroot, struct error *err)
{
    target_init(target, TARGET_PROCESS, read_process, target);
    target->pid = pid;
    target->space.arch = HOST_ARCH;
    target->process = memory_zeroed(1, sizeof *target->process);
    target->process->thread = tracer_find_live_thread((pid_t)pid);
    target->sysroot = sysroot ? arena_strdup(&target->arena, sysroot) : proc_path(target, "root");
    target->binary_hint = proc_path(target, "exe"); /* which outlives a deployment over it */

    uint8_t byte; /* The kernel checks the permission before the address. */
    if (!read_process(target, 0, &byte, 1) && errno != EFAULT)
        return fail_to_attach(target, errno, err);
    return read_modules(target, err) && target_load_symbols(target, program, err);
}

bool target_pause(struct target *target, struct error *err)
{
    struct process *process = target->process;
    if (!process || process->is_paused)
        return true;
    process->paused_since = clock_seconds();
    int error = tracer_stop(&process->tracer, (pid_t)target->pid, target->space.arch);
    if (error)
        return fail_to_attach(target, error, err);
    process->is_paused = true;
    process->thread = tracer_find_live_thread((pid_t)target->pid);

    target_forget(target);
    vec_each (tracee, &process->tracer.tracees) {
        if (tracee->state != TRACEE_GONE)
            vec_push(&target->threads,
                     (struct target_thread){(uint32_t)tracee->id, tracee->registers});
        if (tracee->state == TRACEE_STOPPING)
            target_warn(
                target,
                "thread %d is held in the kernel and did not stop, so its registers are missing",
                tracee->id);
    }
    if (read_modules(target, err))
        return true;
    target_resume(target);
    return false;
}

void target_resume(struct target *target)
{
    struct process *process = target->process;
    if (!process || !process->is_paused)
        return;
    tracer_resume(&process->tracer);
    process->is_paused = false;
    target->paused_seconds += clock_seconds() - process->paused_since;
}

void process_close(struct target *target)
{
    target_resume(target);
    free(target->process);
}
