#include "cli/stack/target_arguments.h"

#include <sys/stat.h>

#include "cli/terminal.h"

bool target_arguments_take(struct target_arguments *arguments, int option)
{
    if (option == 'p')
        arguments->pid = optarg;
    else if (option == OPTION_SYSROOT)
        arguments->sysroot = optarg;
    return option == 'p' || option == OPTION_SYSROOT;
}

static uint32_t parse_pid(const char *text)
{
    char *end;
    unsigned long pid = strtoul(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && pid <= INT32_MAX ? (uint32_t)pid : 0;
}

int target_arguments_open(const struct target_arguments *arguments, const struct command *command,
                          int argc, char **argv, struct target *target)
{
    const char *pid = arguments->pid, *sysroot = arguments->sysroot;
    char **operands = argv + optind;
    int count = argc - optind;
    struct stat status;
    struct error err;
    *target = (struct target){0};
    if (pid ? count > 1 : count != 2)
        return command_misused(command, "give either -p PID, or a program and its core file");
    if (pid && !parse_pid(pid))
        return command_misused(command, "\"%s\" is not a process id", pid);
    if (sysroot && (stat(sysroot, &status) != 0 || !S_ISDIR(status.st_mode)))
        return command_misused(command, "the sysroot \"%s\" is not a folder", sysroot);

    if (pid ? target_open_process(target, parse_pid(pid), count ? operands[0] : NULL, sysroot, &err)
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
