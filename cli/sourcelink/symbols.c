/* symbols.c: `aotsym sourcelink symbols`, which the build runs before the compiler. */
#include "base/text.h"
#include "cli/sourcelink/sourcelink.h"
#include "cli/terminal.h"
#include "sourcelink/symbol_servers.h"

#define DEFAULT_SERVERS                                                                            \
    "https://msdl.microsoft.com/download/symbols,https://symbols.nuget.org/download/symbols"

static void add_words(text_list *list, char *text, const char *separators)
{
    for (const char *word; (word = strsep(&text, separators));)
        if (*word)
            vec_push(list, word);
}

static bool read_list(const char *path, struct symbol_request *request, struct arena *arena,
                      struct error *err)
{
    struct mapping list;
    if (!mapping_open(&list, path, err))
        return false;
    char *text =
        arena_strndup(arena, list.bytes.size ? (const char *)list.bytes.data : "", list.bytes.size);
    add_words(&request->assemblies, text + (text_after(text, "\xef\xbb\xbf") ? 3 : 0), "\r\n");
    mapping_close(&list);
    return true;
}

static int fetch(struct symbol_request *request, const char *list, struct arena *arena)
{
    struct symbol_result result = {0};
    struct error err;
    bool ok = read_list(list, request, arena, &err) &&
              sourcelink_make_folder(request->into, arena, &request->into, &err) &&
              symbol_servers_fetch(request, &result, &err);
    vec_each (assembly, &result.assemblies)
        puts(*assembly);
    vec_each (warning, &result.warnings)
        terminal_line(stderr, "aotsym: warning AOTSYM004: %s", *warning);
    if (result.wanted_count)
        fprintf(stderr, "aotsym: found %zu of %zu missing PDBs\n", result.found_count,
                result.wanted_count);
    symbol_result_deinit(&result);
    return ok ? EXIT_DONE : command_fail(&err);
}

static const struct option_spec into_option = {"into", "DIR", "where to make the folders"};
static const struct option_spec servers_option = {
    "servers", "URL,...", "those to ask, in order; by default Microsoft's and nuget.org's",
    .may_be_empty = true};
static const struct option_spec timeout_option =
    SOURCELINK_TIMEOUT_OPTION("for each download; by default 120");

static int run(const struct arguments *arguments)
{
    struct symbol_request request = {
        .into = arguments_text(arguments, &into_option),
        .seconds = (unsigned)arguments_number(arguments, &timeout_option, 0),
    };
    const char *servers = arguments_text(arguments, &servers_option);
    if (!request.into)
        return command_misused(&sourcelink_symbols_command, "give --into");

    struct arena arena = {0};
    add_words(&request.servers,
              arena_strdup(&arena, servers && *servers ? servers : DEFAULT_SERVERS), ",; \t\r\n");
    int code = fetch(&request, arguments->operands[0], &arena);
    vec_deinit(&request.assemblies);
    vec_deinit(&request.servers);
    arena_deinit(&arena);
    return code;
}

const struct command sourcelink_symbols_command = {
    .name = "aotsym sourcelink symbols",
    .summary = "get missing PDBs from symbol servers, before compiling",
    .usages = USAGES("LIST --into DIR [OPTIONS]"),
    .description =
        "`AotSymFetchSymbols=true` runs this. LIST is a file with the path of an assembly "
        "on each line. Each that lacks its portable PDB gets a folder under DIR with "
        "links to both, if a server has the PDB. Prints the list with those paths put "
        "in, for the NativeAOT compiler. A server that fails is a warning.",
    .examples =
        EXAMPLES({"Ask your own server",
                  "aotsym sourcelink symbols references.txt --into pdbs --servers \"$URL\""}),
    .options = OPTIONS(&into_option, &servers_option, &timeout_option),
    .operands = {1, 1, "one list of assemblies"},
    .run = run,
};
