/* target_arguments.h: `(-p PID [PROGRAM] | PROGRAM CORE) [--sysroot DIR]`, for the commands that
 * inspect a process or a core file. */
#pragma once

#include <getopt.h>

#include "cli/command.h"
#include "inspect/target.h"

enum { OPTION_SYSROOT = 1024 };

/* For getopt_long's option string and table, and for the command's help. */
#define TARGET_SHORT_OPTIONS "p:"
/* clang-format off */
#define TARGET_OPTIONS                                                                             \
    {"pid", required_argument, NULL, 'p'}, {"sysroot", required_argument, NULL, OPTION_SYSROOT}
/* clang-format on */
#define TARGET_HELP                                                                                \
    "  -p, --pid PID     a running process; PROGRAM may name its symbols or a library in it\n"     \
    "  --sysroot DIR     the root of the process's files, such as an unpacked container image\n"

struct target_arguments {
    const char *pid, *sysroot;
};

/* Takes what getopt_long has just returned. False if the option is another. */
bool target_arguments_take(struct target_arguments *arguments, int option);

/* Opens the target, given the operands from `optind` on. A process is left running. Returns
 * EXIT_DONE, or prints what is wrong and returns the exit code. */
int target_arguments_open(const struct target_arguments *arguments, const struct command *command,
                          int argc, char **argv, struct target *target);

/* Prints the target's warnings to standard error. Call it after the process has been resumed. */
void target_print_warnings(const struct target *target);
