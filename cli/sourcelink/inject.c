/* inject.c: `aotsym sourcelink inject`. */
#include "sourcelink/inject.h"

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

static const struct option_spec map_option = {"map", "JSON", "a file with a Source Link map"};
static const struct option_spec rsp_option = {
    "rsp", "FILE",
    "the compiler's `NAME.ilc.rsp` under `obj`, which leads to each assembly's own map"};

static int run(const struct arguments *arguments)
{
    struct inject_request request = {.file = arguments->operands[0],
                                     .map = arguments_text(arguments, &map_option),
                                     .rsp = arguments_text(arguments, &rsp_option)};
    if (!request.map == !request.rsp)
        return command_misused(&sourcelink_inject_command, "give either --map or --rsp");

    struct inject_result result;
    struct error err;
    int code =
        inject_links(&request, &result, &err) ? report(&request, &result) : command_fail(&err);
    inject_result_deinit(&result);
    return code;
}

const struct command sourcelink_inject_command = {
    .name = "aotsym sourcelink inject",
    .summary = "add Source Link to an ELF symbol file or a Windows PDB",
    .usages = USAGES("FILE (--map JSON | --rsp FILE)"),
    .description =
        "Changes the symbols in place. They go on matching their program, which is not "
        "touched unless it holds them itself. The exit code is 1 if no file gets a link.",
    .examples = EXAMPLES(
        {"Add a map of your own", "aotsym sourcelink inject out/app.dbg --map links.json"}),
    .options = OPTIONS(&map_option, &rsp_option),
    .operands = {1, 1, "one file"},
    .run = run,
};
