#include "cli/stack/target_arguments.h"

#include <sys/stat.h>

#include "cli/terminal.h"

const struct option_spec sysroot_option = {
    "sysroot", "DIR", "the root of the process's files, such as an unpacked container image"};

int target_arguments_open(const struct arguments *arguments, const struct command *command,
                          struct target *target)
{
    uint32_t pid = (uint32_t)arguments_number(arguments, &pid_option, 0);
    const char *sysroot = arguments_text(arguments, &sysroot_option);
    char **operands = arguments->operands;
    size_t count = arguments->operand_count;
    struct stat status;
    struct error err;
    *target = (struct target){0};
    if (pid ? count > 1 : count != 2)
        return command_misused(command, "give either -p PID, or a program and its core file");
    if (sysroot && (stat(sysroot, &status) != 0 || !S_ISDIR(status.st_mode)))
        return command_misused(command, "the sysroot \"%s\" is not a folder", sysroot);

    if (pid ? target_open_process(target, pid, operands[0], sysroot, &err)
            : target_open_core(target, operands[0], operands[1], sysroot, &err))
        return EXIT_DONE;
    target_print_warnings(target);
    target_close(target);
    return command_fail(&err);
}

void target_print_warnings(const struct target *target)
{
    vec_each (warning, &target->warnings)
        terminal_line(stderr, "aotsym: %s", *warning);
}
