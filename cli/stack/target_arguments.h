/* target_arguments.h: `(-p PID [PROGRAM] | PROGRAM CORE) [--sysroot DIR]`, for the commands that
 * inspect a process or a core file. */
#pragma once

#include "cli/command.h"
#include "cli/shared_options.h"
#include "inspect/target.h"

extern const struct option_spec sysroot_option;

#define TARGET_USAGES USAGES("-p PID [PROGRAM] [OPTIONS]", "PROGRAM CORE [OPTIONS]")
#define TARGET_OPTIONS &pid_option, &sysroot_option

/* A process is left running. Returns EXIT_DONE, or prints what is wrong and returns the exit code.
 */
int target_arguments_open(const struct arguments *arguments, const struct command *command,
                          struct target *target);

/* Prints the target's warnings to standard error. Call it after the process has been resumed. */
void target_print_warnings(const struct target *target);
