/* show.c: `aotsym sourcelink show`. */
#include "cli/sourcelink/sourcelink.h"

static int run(const struct arguments *arguments)
{
    struct symbols symbols = {0};
    struct sources sources = {0};
    struct buffer text = {0};
    int code = sourcelink_read(arguments->operands[0], &symbols, &sources);
    if (code == EXIT_DONE) {
        url_map_write(&sources.map, JSON_INDENT(2) | JSON_ENSURE_ASCII, &text);
        puts(buffer_cstring(&text));
    }
    buffer_deinit(&text);
    sources_deinit(&sources);
    symbols_close(&symbols);
    return code;
}

const struct command sourcelink_show_command = {
    .name = "aotsym sourcelink show",
    .summary = "print a file's Source Link as standard JSON",
    .usages = USAGES("FILE"),
    .description =
        "Prints the map from source paths to URLs. FILE is a program, its symbol file, a "
        "PDB or an assembly. The exit code is 1 if it has no Source Link.",
    .examples =
        EXAMPLES({"Keep the map of a program", "aotsym sourcelink show out/app > links.json"}),
    .operands = {1, 1, "one file"},
    .run = run,
};
