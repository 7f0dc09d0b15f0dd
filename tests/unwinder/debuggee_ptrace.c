#include <signal.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unwinder/debuggee.h"

enum { INT3 = 0xcc };

static int resume(struct debuggee *debuggee, enum __ptrace_request how, long signal)
{
    int status;
    if (signal) /* or a signal that was held back would seem to come from us */
        must(ptrace(PTRACE_SETSIGINFO, debuggee->pid, NULL, &debuggee->signal) == 0);
    must(ptrace(how, debuggee->pid, NULL, signal) == 0);
    must(waitpid(debuggee->pid, &status, 0) > 0 && WIFSTOPPED(status));
    if (WSTOPSIG(status) == SIGTRAP)
        return 0;
    must(ptrace(PTRACE_GETSIGINFO, debuggee->pid, NULL, &debuggee->signal) == 0);
    return WSTOPSIG(status);
}

static void start(struct debuggee *debuggee, char **command)
{
    debuggee->pid = fork();
    if (!debuggee->pid) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        must(execv(command[0], command) == 0);
    }
    must(waitpid(debuggee->pid, NULL, 0) > 0);
    must(ptrace(PTRACE_SETOPTIONS, debuggee->pid, NULL, PTRACE_O_EXITKILL) == 0);
}

static void run_to(struct debuggee *debuggee, uint64_t address)
{
    long code = ptrace(PTRACE_PEEKTEXT, debuggee->pid, address, NULL);
    must(ptrace(PTRACE_POKETEXT, debuggee->pid, address, (code & ~0xffL) | INT3) == 0);
    for (int signal = 0; (signal = resume(debuggee, PTRACE_CONT, signal));)
        continue;
    must(ptrace(PTRACE_POKETEXT, debuggee->pid, address, code) == 0);
    must(ptrace(PTRACE_POKEUSER, debuggee->pid, offsetof(struct user, regs.rip), address) == 0);
}

static int step(struct debuggee *debuggee, int signal)
{
    return resume(debuggee, PTRACE_SINGLESTEP, signal);
}

static struct registers registers(struct debuggee *debuggee)
{
    struct user_regs_struct r;
    must(ptrace(PTRACE_GETREGS, debuggee->pid, NULL, &r) == 0);
    return (struct registers){r.rip,
                              {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9,
                               r.r10, r.r11, r.r12, r.r13, r.r14, r.r15},
                              0xffff};
}

const struct driver ptrace_driver = {start, run_to, step, registers};
