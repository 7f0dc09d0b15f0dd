/* show.c: `aotsym sourcelink show`. */
#include <getopt.h>

#include "cli/sourcelink/sourcelink.h"

static int show(const char *path)
{
    struct symbols symbols = {0};
    struct sources sources = {0};
    struct buffer text = {0};
    int code = sourcelink_read(path, &symbols, &sources);
    if (code == EXIT_DONE) {
        url_map_write(&sources.map, JSON_INDENT(2) | JSON_ENSURE_ASCII, &text);
        puts(buffer_cstring(&text));
    }
    buffer_deinit(&text);
    sources_deinit(&sources);
    symbols_close(&symbols);
    return code;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"help", no_argument, NULL, 'h'}, {0}};
    int option = getopt_long(argc, argv, ":h", options, NULL);
    if (option == 'h')
        return command_help(&sourcelink_show_command);
    if (option != -1)
        return command_bad_option(&sourcelink_show_command, option, argv);
    if (argc - optind != 1)
        return command_misused(&sourcelink_show_command, "give one file");
    return show(argv[optind]);
}

const struct command sourcelink_show_command = {
    "sourcelink show",
    "print a file's Source Link as standard JSON",
    "usage: aotsym sourcelink show FILE\n"
    "\n"
    "Prints the map from source paths to URLs. FILE is an ELF program or its symbol file, a "
    "Windows\n"
    "or portable PDB, or an assembly. The exit code is 1 if it has no Source Link.\n"
    "\n"
    "example:\n"
    "  aotsym sourcelink show out/app\n",
    run,
};
