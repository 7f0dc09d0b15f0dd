/* inject.c: `aotsym sourcelink inject`. */
#include "sourcelink/inject.h"

#include <getopt.h>

#include "cli/sourcelink/sourcelink.h"
#include "cli/terminal.h"

static int report(const struct inject_request *request, const struct inject_result *result)
{
    vec_each (warning, &result->warnings)
        terminal_line(stderr, "aotsym: %s", *warning);
    if (result->is_unusable) {
        terminal_line(stderr,
                      "aotsym: %s: links none of the %zu source files of %s; nothing changed",
                      request->map ? request->map : request->rsp, result->file_count, result->path);
        return EXIT_FINDINGS;
    }
    if (result->was_current)
        terminal_line(stdout, "aotsym: %s has these links already; nothing changed", result->path);
    else
        terminal_line(stdout, "aotsym: linked %zu of the %zu source files of %s",
                      result->linked_count, result->file_count, result->path);
    return EXIT_DONE;
}

static int run(int argc, char **argv)
{
    enum { MAP = 256, RSP };
    static const struct option options[] = {
        {"map", required_argument, NULL, MAP},
        {"rsp", required_argument, NULL, RSP},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    const struct command *command = &sourcelink_inject_command;
    struct inject_request request = {0};
    int inputs = 0;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1; inputs++) {
        if (option == 'h')
            return command_help(command);
        if (option != MAP && option != RSP)
            return command_bad_option(command, option, argv);
        *(option == MAP ? &request.map : &request.rsp) = optarg;
    }
    if (argc - optind != 1)
        return command_misused(command, "give one file");
    if (inputs != 1)
        return command_misused(command, "give either one --map or one --rsp");
    request.file = argv[optind];

    struct inject_result result;
    struct error err;
    int code =
        inject_links(&request, &result, &err) ? report(&request, &result) : command_fail(&err);
    inject_result_deinit(&result);
    return code;
}

const struct command sourcelink_inject_command = {
    "sourcelink inject",
    "add Source Link to an ELF symbol file or a Windows PDB",
    "usage: aotsym sourcelink inject FILE (--map JSON | --rsp FILE)\n"
    "\n"
    "Changes the symbols in place. They go on matching their program, which is not touched unless\n"
    "it holds them itself.\n"
    "\n"
    "  --map JSON  a file with a Source Link map\n"
    "  --rsp FILE  the compiler's NAME.ilc.rsp under obj/, which leads to each assembly's own map\n"
    "\n"
    "examples:\n"
    "  aotsym sourcelink inject out/app.pdb --rsp obj/Release/net8.0/win-x64/native/app.ilc.rsp\n"
    "  aotsym sourcelink inject out/app.dbg --map links.json\n",
    run,
};
