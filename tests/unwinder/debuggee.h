/* debuggee.h: a child process whose main thread is run an instruction at a time. */
#pragma once

#include <err.h>
#include <signal.h>

#include "stacks/registers.h"

#define must(condition) ((condition) ? (void)0 : err(2, "%s", #condition))

struct debuggee {
    pid_t pid; /* under qemu, the program's addresses are the emulator's */
    int memory, socket;
    siginfo_t signal; /* the one that is due */
    uint64_t pc;      /* as last read */
};

struct driver {
    /* Leaves it stopped with its executable mapped. */
    void (*start)(struct debuggee *debuggee, char **command);
    void (*run_to)(struct debuggee *debuggee, uint64_t address);
    /* With a signal, enters its handler. Returns the signal that is now due instead, or zero. */
    int (*step)(struct debuggee *debuggee, int signal);
    struct registers (*registers)(struct debuggee *debuggee);
};

extern const struct driver ptrace_driver; /* for x64 */
extern const struct driver qemu_driver;   /* for arm64 */
